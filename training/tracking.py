"""The tracker that every run has, beside those that its recipe names."""

import json
from pathlib import Path
from typing import Any

from accelerate.tracking import GeneralTracker, on_main_process


class JsonLinesTracker(GeneralTracker):
    name = "json_lines"
    requires_logging_directory = False

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def tracker(self) -> Path:
        return self.path

    @on_main_process
    def log(self, values: dict[str, Any], step: int | None = None, **_: Any) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps({"step": step} | values), file=file)
