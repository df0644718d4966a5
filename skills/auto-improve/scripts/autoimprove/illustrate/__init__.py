"""The image loop: mutate the subject text, draw, judge, keep the champion."""
