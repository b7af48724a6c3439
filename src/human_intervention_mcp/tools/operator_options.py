"""The `options` and `questions` arguments of `ask_operator`."""

from typing import Any, ClassVar

from pydantic import Field, field_validator

from human_intervention_mcp.config import limits
from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.model.form import Image, Option
from human_intervention_mcp.model.questions import Question
from human_intervention_mcp.tools.arguments import (
    AnyJson,
    Arguments,
    Label,
    Listed,
    MarkdownText,
    Name,
    check_unique,
)
from human_intervention_mcp.tools.options import LabelledValue
from human_intervention_mcp.tools.screenshot import Screenshot, ScreenshotPath


class ComparedOption(Arguments):
    """An option that can be shown beside the others, with a picture or a preview."""

    label: Label = Field(description="What the person sees.")
    image: ScreenshotPath = Field(None, description="Path of a picture to compare.")
    preview: MarkdownText = Field("", description="Markdown to compare.")
    recommended: bool = Field(False, description="Marked, never preselected.")

    def picture(self, directory: str, settings: ServerSettings) -> Image | None:
        if self.image is None:
            return None
        return self.image.load(directory, settings, f"options: the image of {self.label!r}")


class OperatorOption(ComparedOption):
    nullable: ClassVar = ("value",)
    object_keys: ClassVar = ("label", "value")

    id: Label = Field("", description="Unique id.")
    value: AnyJson = Field(None, description="What you get back.")
    description_markdown: MarkdownText = Field("", description="Its trade-offs.")

    @classmethod
    def complete(cls, given: Any) -> Any:
        option = LabelledValue.complete(given)
        if not isinstance(option, dict):
            return option
        if "description" in option:
            option.setdefault("description_markdown", option.pop("description"))
        if isinstance(given, dict) and "id" in given:
            option["id"] = given["id"]
        return option

    def option(self, directory: str, settings: ServerSettings) -> Option:
        return Option(
            self.label,
            {"id": self.id, "label": self.label, "value": self.value},
            self.description_markdown,
            self.recommended,
            key=self.id,
            preview=self.preview,
            image=self.picture(directory, settings),
        )


class LabelledOption(ComparedOption):
    object_keys: ClassVar = ("label",)

    description: MarkdownText = Field("", description="Its trade-offs.")

    @classmethod
    def complete(cls, given: Any) -> Any:
        return {"label": given} if isinstance(given, str | int | float) else given

    def option(self, directory: str, settings: ServerSettings) -> Option:
        picture = self.picture(directory, settings)
        return Option(
            self.label,
            self.label,
            self.description,
            self.recommended,
            preview=self.preview,
            image=picture,
        )


class OperatorQuestion(Arguments):
    object_keys: ClassVar = ("question",)

    question: Label = Field(description="The question.")
    header: Name = Field("", description="A word or two.")
    options: Listed[LabelledOption] = Field(
        [], max_length=limits.OPTIONS, description="They can also write their own."
    )
    multi_select: bool = Field(False, alias="multiSelect", description="Allow several.")

    @classmethod
    def complete(cls, given: Any) -> Any:
        return {"question": given} if isinstance(given, str) else given

    @field_validator("options")
    @classmethod
    def _can_be_told_apart(cls, options: list[LabelledOption]) -> list[LabelledOption]:
        check_unique((option.label for option in options), "label")
        return options

    def asked(self, directory: str, settings: ServerSettings) -> Question:
        options = tuple(given.option(directory, settings) for given in self.options)
        return Question(self.question, self.header, options, self.multi_select)


def pictures_of(
    options: list[OperatorOption], questions: list[OperatorQuestion]
) -> list[Screenshot]:
    compared: list[ComparedOption] = [*options]
    for question in questions:
        compared += question.options
    return [option.image for option in compared if option.image]
