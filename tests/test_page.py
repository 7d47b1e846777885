"""The page, in a real browser."""

import shutil
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import lexgraft

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("lexgraft"), "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("page")) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
        server.terminate()


@pytest.fixture(scope="module")
def page(address):
    with sync_playwright() as playwright:
        page, elsewhere = playwright.chromium.launch(executable_path=BROWSER).new_page(), []
        page.route(
            lambda url: not url.startswith(address), lambda route: (elsewhere.append(route.request.url), route.abort())
        )
        page.goto(address)
        yield page
        assert not elsewhere


def translate(page, text):
    page.get_by_role("tab", name="Translate").click()
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Translate", exact=True).click()
    return page.get_by_label("Translation")


def test_it_translates_and_explains_each_word(page, translator):
    text = "Die kamelpérde is honger <b>nou</b>."
    expect(translate(page, text)).to_have_value(translator.translate([text], "af")[0])
    expect(page.get_by_text("guess from its spelling").last).to_be_visible()
    expect(page.get_by_text("hungry", exact=False).last).to_be_visible()


def test_it_builds_a_pack_to_use_and_to_download(page, example, tmp_path):
    page.get_by_role("tab", name="Add a language").click()
    page.get_by_label("Language code").fill("<i>eo</i>")
    page.get_by_role("button", name="Build the pack").click()
    expect(page.get_by_text("'<i>eo</i>' is not a language code")).to_be_visible()

    page.get_by_label("Language code").fill("eo")
    for path in example.values():
        page.locator("input[type=file]").last.wait_for(state="attached")
        page.locator("button:has-text('Click to Upload') input[type=file]").first.set_input_files(path)
        expect(page.locator(f"a[download='{path.name}']")).to_be_visible()
    page.get_by_role("button", name="Build the pack").click()
    with page.expect_download(timeout=120_000) as download:
        page.locator("a[download='eo.zip']").click(timeout=120_000)
    assert "from the dictionary" in page.get_by_label("Report").input_value()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)

    (expected,) = lexgraft.Translator(packs=[tmp_path / "eo"]).translate(["La birdoj kantas."], "eo")
    expect(translate(page, "La birdoj kantas.")).to_have_value(expected)
