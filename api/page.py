"""`lexgraft serve`: a page to translate on, and to build a pack."""

import html
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from lexgraft.evaluation.inspection import explain
from lexgraft.modeling.pack import ENGLISH, check_new_language
from lexgraft.modeling.words import is_wordy, split
from lexgraft.training.extras import require

from .grafting import add_language
from .translator import Translator

gr = require("gradio", "page")

_LONGEST = 20_000  # characters to translate at once
_EXPLAINED = 300  # words
_STAGES = 5
_LARGEST_FILE = "500mb"


class Page:
    def __init__(self, translator: Translator, folder: Path) -> None:
        self.translator, self.model, self.folder = translator, translator.model, folder

    def directions(self) -> list[tuple[str, str]]:
        languages = {code: language for code, language in sorted(self.model.languages.items()) if code != ENGLISH}
        pairs = [(code, ENGLISH) for code in languages]
        pairs += [(ENGLISH, code) for code, language in languages.items() if language.vocabulary]
        return [(f"{source} → {target}", f"{source} {target}") for source, target in pairs]

    def translate(self, text: str, direction: str | None) -> tuple[str, list[list[str]]]:
        with _shown():
            if len(text) > _LONGEST:
                raise ValueError(f"The page takes {_LONGEST:,} characters at once. For more, use lexgraft translate.")
            if not direction:
                raise ValueError("Add a language first.")
            source, target = direction.split()
            translation = "\n".join(self.translator.translate(text.split("\n"), source, target))
        reader = self.model.languages[source].reader
        words = list(dict.fromkeys(word.text for word in reader.divide(split(text)) if is_wordy(word.text)))
        explained = explain(words[:_EXPLAINED], reader, self.model.english_words) if words and target == ENGLISH else []
        return translation, [[each.word, ", ".join(each.english), each.origin] for each in explained]

    def build(
        self,
        language: str,
        dictionary: list[str] | None,
        pairs: list[str] | None,
        text: list[str] | None,
        progress: Any = gr.Progress(),  # noqa: B008
    ) -> tuple[str, str, Any]:
        language, stages = language.strip(), iter(range(100))
        with _shown():
            check_new_language(language)
            out = Path(mkdtemp(dir=self.folder), language)
            files = dictionary or (), pairs or (), text or ()
            report = add_language(
                language,
                *files,
                out=out,
                model=self.model,
                on_stage=lambda stage: progress(next(stages) / _STAGES, stage),
            )
            self.model.load_adapter(out)
        archive = shutil.make_archive(str(out), "zip", out.parent, language)
        return str(report), archive, gr.Dropdown(self.directions(), value=f"{language} {ENGLISH}")

    def blocks(self) -> Any:
        with gr.Blocks(title="lexgraft", analytics_enabled=False, delete_cache=(3600, 86400)) as blocks:
            gr.Markdown("# lexgraft")
            with gr.Tab("Translate"):
                direction = gr.Dropdown(self.directions(), label="Languages")
                with gr.Row():
                    source = gr.Textbox(label="Text", lines=4)
                    translation = gr.Textbox(label="Translation", lines=4, interactive=False)
                button = gr.Button("Translate", variant="primary")
                words = gr.Dataframe(headers=["Word", "Nearest English", "From"], datatype="str", interactive=False)
                button.click(self.translate, [source, direction], [translation, words])
            with gr.Tab("Add a language"):
                language = gr.Textbox(label="Language code", placeholder="such as myv or pt-BR")
                with gr.Row():
                    labels = "Dictionary: word, English", "Pairs: sentence, English", "Plain text"
                    files = [gr.File(label=label, file_count="multiple") for label in labels]
                button = gr.Button("Build the pack", variant="primary")
                report = gr.Textbox(label="Report", lines=8, interactive=False)
                download = gr.File(label="The pack", interactive=False)
                button.click(self.build, [language, *files], [report, download, direction])
            blocks.load(lambda: gr.Dropdown(self.directions()), outputs=direction)  # with packs built since the start
        return blocks


def serve(translator: Translator, host: str = "127.0.0.1", port: int = 7860) -> None:
    theme = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # others come from Google
    with TemporaryDirectory(prefix="lexgraft-") as folder:
        blocks = Page(translator, Path(folder)).blocks()
        options = {"share": False, "ssr_mode": False, "footer_links": [], "max_file_size": _LARGEST_FILE}
        # Gradio's own greeting suggests a public link, which a page with no login must not have.
        blocks.launch(server_name=host, server_port=port, theme=theme, quiet=True, prevent_thread_lock=True, **options)
        print(f"The page is at {blocks.local_url} (Ctrl+C stops it).", flush=True)
        blocks.block_thread()


@contextmanager
def _shown() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        raise gr.Error(html.escape(str(error)), duration=None, print_exception=False) from error  # it is shown as HTML
