"""Google's Gemini API, for text, vision and pictures."""

import re
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from autoimprove.models.calls import FailedAttempt, Reply, ReplyOutcome, Request, Usage, media_type, tool_call
from autoimprove.models.providers import TIMEOUT_SECONDS, garbled, key, unreachable

# Some also come as IMAGE_...
BLOCKS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION", "LANGUAGE")
NO_PICTURE = ("NO_IMAGE", "IMAGE_OTHER")
COMPLETE = ("", "FINISH_REASON_UNSPECIFIED", "STOP")  # any other ends a reply early


class Client:
    def __init__(self, model: str, parameters: dict[str, Any]) -> None:
        self.model = model
        options = types.HttpOptions(
            timeout=TIMEOUT_SECONDS * 1000,
            extra_body=parameters or None,
            httpx_client=httpx2.Client(follow_redirects=True),
        )
        self.client = genai.Client(
            api_key=key("GEMINI_API_KEY", "GOOGLE_API_KEY"), vertexai=False, http_options=options
        )

    def send(self, request: Request) -> Reply:
        config = types.GenerateContentConfig(
            system_instruction=request.system or None,
            max_output_tokens=None if request.aspect_ratio else request.max_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        if request.aspect_ratio:
            config.response_modalities = ["TEXT", "IMAGE"]
            config.image_config = types.ImageConfig(aspect_ratio=request.aspect_ratio)
        pictures = [types.Part.from_bytes(data=image, mime_type=media_type(image)) for image in request.images]
        turns = [(turn["role"], [types.Part(text=turn["content"])]) for turn in request.earlier_messages("model")]
        turns.append(("user", [*pictures, types.Part(text=request.user)]))
        contents: Any = [types.Content(role=role, parts=parts) for role, parts in turns]
        try:
            return _read(self.client.models.generate_content(model=self.model, contents=contents, config=config))
        except errors.APIError as error:
            raise _failed(error) from None
        except httpx2.HTTPError as error:
            raise unreachable(error) from None
        except ValueError:
            raise garbled() from None


def _failed(error: errors.APIError) -> FailedAttempt:
    message = error.message or str(error)
    # A model that the key's plan does not include has a quota of nothing, so waiting cannot help.
    if error.code == 429 and (quota := re.search(r".*\blimit: 0(?![.\d]*[1-9]).*", message)):
        return FailedAttempt(402, quota[0])
    delay = re.search(r"'retryDelay': '([\d.]+)s'", str(error.details))  # in the body's RetryInfo
    header = getattr(error.response, "headers", {}).get("retry-after")
    return FailedAttempt(error.code, message, delay[1] if delay else header)


def _read(response: types.GenerateContentResponse) -> Reply:
    usage = None
    if used := response.usage_metadata:
        written = (used.candidates_token_count or 0) + (used.thoughts_token_count or 0)
        drawn = sum(part.token_count or 0 for part in used.candidates_tokens_details or [] if part.modality == "IMAGE")
        usage = Usage(used.prompt_token_count or 0, written, drawn, used.cached_content_token_count or 0)
    if response.prompt_feedback and response.prompt_feedback.block_reason:
        return Reply(response.prompt_feedback.block_reason.name, "blocked", usage)
    if not response.candidates:
        raise garbled()
    candidate = response.candidates[0]
    stop = candidate.finish_reason.name if candidate.finish_reason else ""
    if stop == "PUP_LIMITED_DISABLED":
        raise FailedAttempt(403, "the account is limited or disabled under the Prohibited Use Policy")
    why = ": ".join(filter(None, [stop, candidate.finish_message]))
    if stop.endswith(BLOCKS):
        return Reply(why, "blocked", usage)
    parts = [part for part in (candidate.content and candidate.content.parts) or [] if not part.thought]
    images = [part.inline_data.data for part in parts if part.inline_data and part.inline_data.data]
    outcome: ReplyOutcome = "ok" if stop in COMPLETE else "cut-off"
    calls = [tool_call(call.name, call.args) for part in parts if (call := part.function_call)]
    text = "".join([*(part.text or "" for part in parts), *calls])
    if stop in NO_PICTURE:
        return Reply(text or why, "empty", usage)
    return Reply(text, outcome, usage, images[-1] if images else b"")
