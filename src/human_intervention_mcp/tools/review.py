"""The `review` tool set: approve, modify, reject or skip, item by item."""

import os
from collections import Counter
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from human_intervention_mcp.asking.call import Call
from human_intervention_mcp.config import limits
from human_intervention_mcp.errors import ToolError
from human_intervention_mcp.lifecycle.request import Request
from human_intervention_mcp.model import form
from human_intervention_mcp.model.form import (
    APPROVING_VERDICTS,
    TALLY_WORDS,
    Action,
    Form,
    Outcome,
    Reply,
    ReviewItem,
    main_action,
)
from human_intervention_mcp.model.listing import Listing
from human_intervention_mcp.storage.files import locate, read_file
from human_intervention_mcp.text.diff_text import is_diff
from human_intervention_mcp.text.differences import with_line_ends_of
from human_intervention_mcp.text.surrogates import readable_name
from human_intervention_mcp.tools.arguments import (
    AnyCase,
    Arguments,
    Listed,
    MarkdownText,
    Name,
    PathText,
    Title,
    check_unique,
)
from human_intervention_mcp.tools.base import BlockingTool, status_of, values_of

_LANGUAGES = {"patch": "diff", "udiff": "diff", "md": "markdown"}
_VAGUE_EXTENSIONS = ("", "txt", "out", "log", "rej")


def decoded(data: bytes, name: str) -> str:
    """Return a file's text. A guess at another encoding could come back in an edit, changed."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        byte = error.object[error.start]
        raise ValueError(
            f"{name} is not UTF-8 text: line {line} has the byte 0x{byte:02X}. Convert it to UTF-8"
        ) from None


def language_of(text: str, path: str) -> str:
    """Return "diff", "markdown" or the file's name, for a text whose language was not given."""
    extension = os.path.splitext(path)[1][1:].lower()
    language = _LANGUAGES.get(extension, extension)
    if language in ("diff", "markdown"):
        return language
    if extension in _VAGUE_EXTENSIONS and is_diff(text):
        return "diff"
    return os.path.basename(path)


class Item(Arguments):
    id: Title = Field(description="Unique id.")
    title: Title = Field(description="What this item is.")
    content: str | None = Field(
        None, max_length=limits.REVIEW_ITEM_SIZE, description="The text to review. Or give path."
    )
    path: PathText = Field("", description="A UTF-8 text file of at most 1 MB.")
    language: AnyCase[Name] = Field(
        "", description='"diff" for a unified diff, "markdown" for a plan, or a code language.'
    )
    description_markdown: MarkdownText = Field("", description="What to look out for.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.content and self.path) or (self.content is None and not self.path):
            raise ValueError("needs either content or path, and not both")
        return self

    def listing(self, directory: str, markdown_limit: int) -> Listing:
        text = self.content or ""
        if self.path:
            try:
                data = read_file(locate(self.path, directory), limits.REVIEW_ITEM_SIZE)
            except ValueError as error:
                raise ValueError(f"{error}. Give a text within the limit") from None
            text = decoded(data, self.path)
        if "\0" in text:
            raise ValueError("holds NUL bytes, so it is not text")
        language = _LANGUAGES.get(self.language, self.language) or language_of(text, self.path)
        return Listing(
            text, language, rendered=language == "markdown" and len(text) <= markdown_limit
        )

    def as_field(self, name: str, subject: Listing, remark: str) -> ReviewItem:
        item = ReviewItem(
            id=name,
            key=self.id,
            label=self.title,
            description=self.description_markdown,
            subject=subject,
            remark=remark,
            options=(),
        )
        return item.with_verdicts()

    def link_remark(self, directory: str) -> str:
        """Name the file that is really shown, if the path is a link."""
        path = locate(self.path, directory)
        if not self.path or not os.path.islink(path):
            return ""
        return f"{self.path} is a link to {readable_name(os.path.realpath(path))}."


class RequestReview(BlockingTool):
    """Have the person review plans, diffs, tests or any text, and wait. They approve, modify,
    reject or skip each item, and can comment on lines. Only status "reviewed" has decisions.
    Act only on "approve" and "modify": neither "skip" nor a timeout is approval.
    """

    name: ClassVar = "request_review"
    use: ClassVar = "to have a plan, a diff or other work reviewed"

    title: Title = Field(description="What is being reviewed, in one short line.")
    summary_markdown: MarkdownText = Field("", description="What you did, and why.")
    agent_name: Name = Field("", description="Your name or role.")
    working_directory: PathText = Field("", description="Absolute path of your project.")
    items: Listed[Item] = Field(
        min_length=1, max_length=limits.REVIEW_ITEMS, description="Up to 100 things to decide on."
    )

    @field_validator("items")
    @classmethod
    def _unique(cls, items: list[Item]) -> list[Item]:
        check_unique((item.id for item in items), "id")
        return items

    def form(self, call: Call) -> Form:
        return self._form(call, is_first=True)

    def form_again(self, call: Call, shown: Form) -> Form:
        return self._form(call, is_first=False)

    def _form(self, call: Call, *, is_first: bool) -> Form:
        """At first an item that cannot be read is the agent's error. Later it is a change."""
        context = call.context(self.agent_name, self.working_directory)
        fields = []
        size = 0
        lines = 0
        for index, item in enumerate(self.items):
            try:
                subject = item.listing(context.directory, call.settings.max_markdown_chars)
                size += len(subject.text)
                lines += subject.text.count("\n")
                if size > limits.REVIEW_CHARS or lines > limits.REVIEW_LINES:
                    raise ValueError(
                        f"takes the items past {limits.REVIEW_CHARS} characters or "
                        f"{limits.REVIEW_LINES} lines in all. Split the review"
                    )
                remark = item.link_remark(context.directory)
            except ValueError as error:
                if is_first:
                    raise ToolError(f"items[{index}] {error}.") from None
                subject, remark = Listing(""), f"This can no longer be shown: {error}."
            fields.append(item.as_field(f"item{index}", subject, remark))
        return Form(
            title=self.title,
            context=context,
            category="Review",
            blocks=(form.Markdown(self.summary_markdown),),
            fields=(*fields, form.note()),
            takes_pictures=True,
            actions=(
                main_action("reviewed", "Submit review"),
                Action("blocked", "Can't review"),
                Action("declined", "Decline"),
            ),
        )

    def result(self, outcome: Outcome, request: Request) -> Any:
        return status_of(outcome, **decisions(request.form, values_of(outcome)))

    def reads_files(self) -> bool:
        return any(item.path for item in self.items)

    def is_yes(self, reply: Reply) -> bool:
        actions = {reply.values.get(f"item{index}") for index in range(len(self.items))}
        return actions <= set(APPROVING_VERDICTS)


def decisions(review: Form, values: dict[str, Any] | None) -> dict[str, Any]:
    made = [_decision(item, values) for item in review.review_items] if values else []
    counts = Counter(decision["action"] for decision in made)
    summary = {"total": len(made)} | {word: counts[action] for action, word in TALLY_WORDS.items()}
    return {"decisions": made, "summary": summary}


def _decision(item: ReviewItem, values: dict[str, Any]) -> dict[str, Any]:
    decision = {"id": item.key, "action": values[item.id] or "skip"}
    if decision["action"] == "modify":
        edited = values[item.edit_id]
        decision["modified_content"] = with_line_ends_of(item.subject.text, edited)
    if decision["action"] == "reject":
        decision["reason"] = values[item.reason_id]
    if values[item.comments_id]:
        decision["comments"] = values[item.comments_id]
    return decision


TOOLS = (RequestReview,)
