# The locked style. A run freezes its copy of this file and changes only the subject text.

prompt: |
  A minimal editorial line illustration.
  Hairline charcoal outlines (#2B2B2B) on a flat cream background (#FAF3E3) that fills the frame.
  One small coral accent (#FF6F59) and no other colour.
  Three objects at most, set along a diagonal, with plenty of empty space.
  No dark fills, text, shadows, gradients or 3D.

placements:  # the first is the default
  blog-hero: 16:9
  homepage-section: 4:3
  empty-state: 1:1

# Each check is a yes/no question with the answer that passes.
# With `pixels` it is computed on this machine; without, a vision model answers it.
# Every run also asks whether the image shows the original subject, and scores 0 if it does not.
checks:
  no_blobs:
    question: Is there a solid dark fill or blob?
    expect: no
    pixels: {dark_fills: 1.5%, over: 0.1%}
  cream_background:
    question: Is the background cream?
    expect: yes
    pixels: {background: "#FAF3E3", over: 60%}
  diagonal_comp:
    question: Are the main elements arranged along a diagonal?
    expect: yes
  coral_present:
    question: Is there a coral accent?
    expect: yes
    pixels: {color: "#FF6F59", over: 0.03%}
  coral_under_10pct:
    question: Does coral cover more than a tenth of the image?
    expect: no
    pixels: {color: "#FF6F59", over: 10%}
  no_text:
    question: Are there any letters, words or numbers?
    expect: no
  no_forbidden_colors:
    question: Is there any blue, teal, purple, pink, green or red?
    expect: no
    pixels: {hues: [blue, teal, purple, pink, green, red], over: 0.03%}
  thin_outlines:
    question: Are all outlines thin, like those of a fine pen?
    expect: yes
  sparse_elements:
    question: Are there more than three distinct objects?
    expect: no
  no_3d_or_gradients:
    question: Is there any 3D rendering, shading, shadow or gradient?
    expect: no
