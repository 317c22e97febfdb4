"""The `chat` section of the settings."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, model_validator

from assistant.settings.section import Section

DirectoryPath = Annotated[Path, Field(json_schema_extra={"format": "directory-path"})]


class Exchange(Section):
    heard: str = Field(min_length=1, max_length=200, title="When you say")
    reply: str = Field(min_length=1, max_length=500, title="It answers")


class Persona(Section):
    name: str = Field(min_length=1, max_length=40, title="Name")
    voice: str = Field(
        "",
        title="Voice",
        description="A catalogue name or a path. Empty for the usual voice.",
        json_schema_extra={"format": "voice"},
    )
    profile: str = Field(
        "",
        max_length=600,
        title="Profile",
        description='Its character, as in "You are patient."',
        json_schema_extra={"format": "multiline"},
    )
    listener: bool = Field(False, title="Listen", description="It reflects what you say, and offers no opinions.")
    exchanges: tuple[Exchange, ...] = Field((), title="Small talk", description="Answered at once, word for word.")


class ToolServer(Section):
    name: str = Field(min_length=1, title="Name")
    command: str = Field("", title="Command", description="The command line that starts the MCP server.")
    address: str = Field(
        "",
        pattern=r"^(https?://[^\s/]+\S*)?$",
        title="Address",
        description="Instead of a command: the URL of a streamable HTTP server.",
    )
    environment: dict[str, str] = Field({}, title="Environment variables", description="For the command.")
    secrets: tuple[str, ...] = Field(
        (),
        title="Secrets",
        description="Names of values in the keyring: environment variables for a command, or one token for an address.",
    )
    allowed: tuple[str, ...] = Field((), title="Allowed tools", description="These run without asking you first.")

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if bool(self.command) == bool(self.address):
            raise ValueError("give either a command or an address")
        if self.address and len(self.secrets) > 1:
            raise ValueError("an address takes one secret, its token")
        return self


class RemoteModel(Section):
    address: str = Field(
        "",
        pattern=r"^(https?://[^\s/]+\S*)?$",
        title="Address",
        description="An OpenAI-compatible address such as http://localhost:11434/v1. Conversation is sent there.",
    )
    model: str = Field("", title="Model", description="Its name on that server.")
    key: SecretStr = Field(SecretStr(""), exclude=True, title="API key", description="If the server wants one.")
    context_tokens: int = Field(
        8192, ge=1024, le=1_000_000, title="Context length", description="How many tokens that model reads at a time."
    )


class ChatSettings(Section):
    persona: str = Field("Harken", title="Persona", description="Harken, Sunny, Sage, Listener, or one of your own.")
    personas: tuple[Persona, ...] = Field((), title="Your personas")
    folders: tuple[DirectoryPath, ...] = Field(
        (), title="Document folders", description="Harken answers from the text, Markdown and PDF files in these."
    )
    tools: tuple[ToolServer, ...] = Field((), title="Tool servers (MCP)")
    fill_commands: Literal["auto", "on", "off"] = Field(
        "auto",
        title="Let the language model work out unclear commands",
        description="Auto does so only where the model is fast: on a GPU, or elsewhere.",
    )
    threads: int = Field(0, ge=0, le=256, title="Language model threads", description="0 for one a core, up to eight.")
    remote: RemoteModel = Field(RemoteModel(), title="A bigger model elsewhere")
