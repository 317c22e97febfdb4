"""Forms, and editors for composite values."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError
from PySide6.QtWidgets import QWidget

from assistant.errors import HarkenError
from assistant.text.sentences import capitalize_first
from assistant_gui import formatting
from assistant_gui.forms.fields import (
    BooleanEditor,
    ChoiceEditor,
    Editor,
    JsonEditor,
    MultilineEditor,
    NumberEditor,
    PathEditor,
    Schema,
    SecretEditor,
    TextEditor,
)
from assistant_gui.widgets.controls import Button, IconButton, create_caption
from assistant_gui.widgets.layouts import (
    Card,
    FormRow,
    clear_layout,
    create_column,
    create_row,
    delete_widget,
    wrap_layout,
)

type EditorBuilder = Callable[[str, Any], Editor]  # Arguments: title, value.
type SaveSecret = Callable[[str, str], None]  # Arguments: field name, secret.


@dataclass(frozen=True)
class EditorFactory:
    """Creates the editor for a schema. `custom_editors` overrides it by field name, at any nesting depth."""

    definitions: Schema
    custom_editors: Mapping[str, EditorBuilder]
    save_secret: SaveSecret

    def resolve_reference(self, schema: Schema) -> Schema:
        if "$ref" not in schema:
            return schema
        target = self.definitions[schema["$ref"].rpartition("/")[2]]
        overrides = {key: value for key, value in schema.items() if key != "$ref"}
        # Omit the class name and docstring, which are not user-facing text.
        return {key: value for key, value in target.items() if key not in ("title", "description")} | overrides

    def create_field_editor(self, key: str, title: str, schema: Schema, value: Any, siblings: Schema) -> Editor:
        """A secret's keyring name is `key`, or the schema's `secret_name` formatted with the current `siblings`."""
        if key in self.custom_editors:
            return self.custom_editors[key](title, value)
        if any(option.get("format") == "password" for option in schema.get("anyOf", [schema])):
            return SecretEditor(title, partial(self._save_named_secret, schema.get("secret_name", key), siblings))
        return self.create_editor(title, schema, value)

    def _save_named_secret(self, name_template: str, siblings: Schema, secret: str) -> None:
        try:
            secret_name = name_template.format_map(siblings)
        except KeyError as error:
            raise HarkenError(f"Not saved. Fill in the {error.args[0]} first.") from error
        self.save_secret(secret_name, secret)

    def create_editor(self, name: str, schema: Schema, value: Any) -> Editor:
        schema = self.resolve_reference(schema)
        match schema:
            case {"anyOf": [inner_schema, {"type": "null"}] | [{"type": "null"}, inner_schema], **other_keywords}:
                return OptionalEditor(name, {**self.resolve_reference(inner_schema), **other_keywords}, value, self)
            case {"enum": options}:
                titles = {option: formatting.format_title(str(option)) for option in options}
                return ChoiceEditor(name, titles, options[0] if value is None else value)
            case {"type": "boolean"}:
                return BooleanEditor(name, bool(value))
            case {"type": "integer" | "number"}:
                return NumberEditor(name, schema, value)
            case {"type": "string", "format": "path" | "file-path" | "directory-path" as path_format}:
                return PathEditor(name, value, is_directory=path_format == "directory-path")
            case {"type": "string", "format": "multiline"}:
                return MultilineEditor(name, value)
            case {"type": "string"}:
                return TextEditor(name, value, str(next(iter(schema.get("examples", [])), "")))
            case {"type": "array", "items": items}:
                inherited_format = {"format": schema["format"]} if "format" in schema else {}
                return CollectionEditor(
                    name, {**items, **inherited_format}, [(None, item) for item in value or ()], self, is_mapping=False
                )
            case {"type": "object", "properties": _}:
                return ObjectEditor(schema, value or {}, self, "inset")
            case {"type": "object", "additionalProperties": dict(items)}:
                return CollectionEditor(name, items, list((value or {}).items()), self, is_mapping=True)
        return JsonEditor(name, value)


class OptionalEditor(Editor):
    """Edits a nullable value. Empty text means None; other types have a switch."""

    is_full_width = True

    def __init__(self, name: str, schema: Schema, value: Any, factory: EditorFactory) -> None:
        super().__init__()
        self._create_inner_editor = partial(factory.create_editor, name, schema, value)
        self._inner_editor: Editor | None = None
        self._editor_layout = create_column()
        self._switch = BooleanEditor(
            f"Set {name}", value is not None or (schema.get("type") == "string" and "enum" not in schema)
        )
        self._switch.edited.connect(self._rebuild_inner_editor)
        self._switch.edited.connect(self.edited)
        switch = wrap_layout(create_row(self._switch, create_caption("Set"), None))
        create_column(switch, self._editor_layout, parent=self)
        self._rebuild_inner_editor()
        if isinstance(self._inner_editor, TextEditor | MultilineEditor) and not isinstance(
            self._inner_editor, JsonEditor
        ):
            switch.hide()

    def get_value(self) -> Any:
        value = self._inner_editor.get_value() if self._inner_editor else None
        return None if value == "" else value

    def _rebuild_inner_editor(self) -> None:
        clear_layout(self._editor_layout)
        self._inner_editor = self._create_inner_editor() if self._switch.get_value() else None
        if self._inner_editor:
            self._inner_editor.edited.connect(self.edited)
            self._editor_layout.addWidget(self._inner_editor)


class CollectionEditor(Editor):
    """Edits a list or, if `is_mapping`, a mapping with string keys. Blank entries are omitted."""

    is_full_width = True

    def __init__(
        self,
        name: str,
        schema: Schema,
        entries: Sequence[tuple[str | None, Any]],
        factory: EditorFactory,
        is_mapping: bool,
    ) -> None:
        super().__init__()
        self._name, self._schema, self._factory, self._is_mapping = name, schema, factory, is_mapping
        self._entries: dict[QWidget, tuple[TextEditor | None, Editor]] = {}
        self._entry_layout = create_column(spacing=6)
        add_button = Button("+ Add", lambda: self._add_entry("", None).setFocus(), "add", f"Add to {name}")
        create_column(self._entry_layout, create_row(add_button, None), parent=self, spacing=6)
        for key, value in entries:
            self._add_entry(key, value)

    def get_value(self) -> Any:
        pairs = [(key.get_value() if key else None, editor.get_value()) for key, editor in self._entries.values()]
        if not self._is_mapping:
            return [value for _, value in pairs if value != ""]
        names = [key for key, _ in pairs if key]
        if duplicate_key := next((key for key in names if names.count(key) > 1), None):
            raise ValueError(f"There are two named “{duplicate_key}”.")
        return {key: value for key, value in pairs if key}

    def _add_entry(self, name: str | None, value: Any) -> Editor:
        key_editor = TextEditor(f"{self._name}: name", name, "Name") if self._is_mapping else None
        editor = self._factory.create_editor(self._name, self._schema, value)
        editors: list[Editor] = [key_editor, editor] if key_editor else [editor]
        remove_button = IconButton("close", f"Remove from {self._name}", lambda: self._remove_entry(entry))
        is_stacked = isinstance(editor, ObjectEditor | CollectionEditor)
        row_layout = create_row(
            create_column(*editors, spacing=6) if is_stacked else create_row(*editors, spacing=6),
            create_column(remove_button, None),
            spacing=4,
        )
        row_layout.setStretch(1, 0)
        entry = wrap_layout(row_layout)
        for child_editor in editors:
            child_editor.edited.connect(self.edited)
        self._entries[entry] = (key_editor, editor)
        self._entry_layout.addWidget(entry)
        return editors[0]

    def _remove_entry(self, entry: QWidget) -> None:
        del self._entries[entry]
        delete_widget(entry)
        self.edited.emit()


class ObjectEditor(Editor):
    """Edits the fields of one model, with one row per field."""

    is_full_width = True

    def __init__(self, schema: Schema, values: Mapping[str, Any], factory: EditorFactory, variant: str) -> None:
        super().__init__()
        self.card = Card(variant=variant)
        self.editors: dict[str, Editor] = {}
        self.rows: dict[str, FormRow] = {}
        self._required_keys = schema.get("required", ())
        self._values = dict(values)  # Secrets are saved on another thread, which must not read widgets.
        for key, raw_schema in schema["properties"].items():
            field_schema = factory.resolve_reference(raw_schema)
            title, value = (
                field_schema.get("title") or formatting.format_title(key),
                values.get(key, field_schema.get("default")),
            )
            editor = self.editors[key] = factory.create_field_editor(key, title, field_schema, value, self._values)
            editor.edited.connect(self._copy_values)
            editor.edited.connect(self.edited)
            detail = field_schema.get("description", "")
            self.rows[key] = (
                FormRow(title, detail, below=editor) if editor.is_full_width else FormRow(title, detail, editor)
            )
            self.card.add(self.rows[key])
        create_column(self.card, parent=self)
        if self.editors:
            self.setFocusProxy(next(iter(self.editors.values())))

    def get_value(self) -> dict[str, Any]:
        values = {
            key: editor.get_value() for key, editor in self.editors.items() if not isinstance(editor, SecretEditor)
        }
        return {key: value for key, value in values.items() if value != "" or key not in self._required_keys}

    def _copy_values(self) -> None:
        self._values.clear()
        with suppress(ValueError):  # `Form` reports an invalid entry.
            self._values.update(self.get_value())


class Form(ObjectEditor):
    """Edits all fields of a model, or only `field_names`, and saves each valid change immediately.

    `get_values` returns the current JSON values. `save_model` receives the validated model and the changed field names.
    """

    def __init__(
        self,
        model: type[BaseModel],
        get_values: Callable[[], Mapping[str, Any]],
        save_model: Callable[[BaseModel, list[str]], object],
        save_secret: SaveSecret,
        field_names: Sequence[str] | None = None,
        custom_editors: Mapping[str, EditorBuilder] | None = None,
    ) -> None:
        schema = model.model_json_schema(by_alias=False)
        properties = {
            key: schema["properties"][key]
            for key in (schema.get("properties", {}) if field_names is None else field_names)
        }
        factory = EditorFactory(schema.get("$defs", {}), custom_editors or {}, save_secret)
        super().__init__({**schema, "properties": properties}, get_values(), factory, "card")
        self._model, self._get_values, self._save_model = model, get_values, save_model
        self._unsaved_keys: list[str] = []
        for key, editor in self.editors.items():
            editor.edited.connect(lambda key=key: self._on_field_edited(key))

    def _on_field_edited(self, key: str) -> None:
        # Retry previously rejected fields, since this change may make them valid. If validation
        # still fails, save this field alone.
        self._unsaved_keys = [*(other_key for other_key in self._unsaved_keys if other_key != key), key]
        if not self._validate_and_save(list(self._unsaved_keys)) and len(self._unsaved_keys) > 1:
            self._validate_and_save([key])

    def _validate_and_save(self, keys: list[str]) -> bool:
        try:
            values = {**self._get_values(), **{key: self.editors[key].get_value() for key in keys}}
            model = self._model.model_validate_json(json.dumps(values, default=str), by_name=True)
        except ValueError as error:
            self.rows[keys[-1]].error_label.show_text(f"Not saved. {_format_validation_error(error, keys[-1])}")
            return False
        for key in keys:
            self.rows[key].error_label.show_text("")
            self._unsaved_keys.remove(key)
        self._save_model(model, keys)
        return True


def _format_validation_error(error: ValueError, key: str) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first_error = error.errors()[0]
    location = [
        f"entry {segment + 1}" if isinstance(segment, int) else segment.replace("_", " ")
        for segment in first_error["loc"]
        if segment != key
    ]
    message = (
        "this must be filled in"
        if first_error["type"] == "missing"
        else first_error["msg"].removeprefix("Value error, ")
    )
    text = f"{', '.join(location)}: {message}" if location else message
    return capitalize_first(text).rstrip(".") + "."
