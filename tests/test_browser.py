"""JupyterLab and formgrader in real Chromium. Set SCREENSHOTS to a folder to keep pictures of each step."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager

import pytest
from commands import course, environment, lacking, read_csv
from handins import NAME, Maker, write_folder
from nbgrader.api import Gradebook
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=int(os.environ.get("BROWSER_PATIENCE_MS", 120_000)))


@pytest.fixture
def page():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        lacking("Chromium is not on PATH, and CHROMIUM is not set")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        opened = browser.new_page(viewport={"width": 1280, "height": 900})
        opened.set_default_timeout(int(os.environ.get("BROWSER_PATIENCE_MS", 120_000)))
        yield opened
        browser.close()


@contextmanager
def lab(folder, tmp_path):
    """Under a base path, as on Binder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--no-browser", f"--port={port}", "--IdentityProvider.token=t", "--ServerApp.base_url=/user/me/"]
    private = {
        f"JUPYTER{name}_DIR": str(tmp_path / name) for name in ("_CONFIG", "_RUNTIME", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    command = [sys.executable, "-m", "autograde", "lab", folder, *options]
    with subprocess.Popen(command, env=environment(**private)) as server:
        try:
            while not list((tmp_path / "_RUNTIME").glob("jpserver-*.json")):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/user/me/"
        finally:
            server.terminate()


def snap(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=f"{folder}/{name}.png")


def menu(page, *labels):
    page.get_by_role("menuitem", name=labels[0], exact=True).click()
    for label in labels[1:]:
        page.locator(".lm-Menu").get_by_text(label, exact=True).click()


def cell(page, text):
    """In the notebook that was opened last."""
    cells = page.locator(".jp-NotebookPanel").last.locator(".jp-CodeCell")
    return cells.filter(has=page.locator(".cm-content", has_text=text)).first


def run_cell(page, text, typed=None):
    """Finds a cell by its text, perhaps types over it, and runs it. Returns its output."""
    found = cell(page, text)
    found.locator(".cm-content").click()
    if typed:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(typed)
    page.keyboard.press("ControlOrMeta+Enter")
    return found.locator(".jp-OutputArea")


def test_a_learners_first_five_minutes(page, tmp_path):
    settings = tmp_path / "LAB_SETTINGS/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    # So that cells below the fold exist for the test to find.
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    with lab(tmp_path / "my course", tmp_path) as address:
        page.goto(f"{address}?token=t")
        expect(page.get_by_text("Spark | Idle")).to_be_visible()
        expect(page.get_by_role("menuitem", name="Nbgrader")).to_have_count(0)
        expect(page.get_by_text("Validate", exact=True)).to_have_count(0)
        menu(page, "Run", "Run All Cells")
        with page.expect_popup() as popup:
            page.get_by_role("link", name="Open the Spark UI").click()
        popup.value.get_by_role("link", name="Stages", exact=True).click()
        expect(popup.value.get_by_text("Stages for All Jobs")).to_be_visible()
        popup.value.close()
        expect(cell(page, "check(partitions_needed)")).to_contain_text("not attempted yet")

        answer = "def partitions_needed(rows, size): return "
        run_cell(page, "def partitions_needed", answer + "rows // size")
        expect(run_cell(page, "check(partitions_needed)")).to_contain_text("You round down")
        expect(run_cell(page, 'hint("partitions_needed")')).to_contain_text("hint 2 of 3")
        snap(page, "mistake")
        run_cell(page, "def partitions_needed", 'reset("partitions_needed")')
        run_cell(page, "raise NotImplementedError", answer + "-(-rows // size)")
        expect(run_cell(page, "check(partitions_needed)")).to_contain_text("all 5 practice cases pass")
        expect(run_cell(page, 'quiz("after_a_restart"', 'quiz("after_a_restart", "b")')).to_contain_text("b is right")
        expect(cell(page, "progress()").locator(".jp-OutputArea")).to_contain_text("0 of ")
        expect(run_cell(page, "progress()").locator("strong").first).to_have_text(re.compile("^2 of "))
        snap(page, "progress")

        with page.expect_response(lambda response: "api/contents" in response.url and response.request.method == "PUT"):
            page.keyboard.press("ControlOrMeta+s")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download all my work").click()
        assert b"-(-rows // size)" in zipfile.ZipFile(download.value.path()).read("00_welcome/00_welcome.ipynb")
        assert page.context.browser.new_page().goto(f"{address}spark-course/work.zip").url.count("/login") == 1

        page.get_by_role("link", name="parse_clicks").click()
        expect(page.get_by_role("heading", name="Exercise: parse_clicks")).to_be_in_viewport()
        # The status bar may still be the first notebook's, and JupyterLab ignores a run until it has a kernel.
        for _ in range(60):
            run_cell(page, "spark = start()")
            page.wait_for_timeout(1000)
            if re.search(r"[*\d]", cell(page, "spark = start()").locator(".jp-InputPrompt").inner_text()):
                break
        slip = "def add_gaps(clicks):\n    second = F.unix_seconds(F.to_timestamp('timestamp'))\n"
        slip += "    in_order = Window.partitionBy('userid').orderBy(second)\n"
        slip += "    return clicks.withColumn('gap_seconds', F.lead(second).over(in_order) - second)"
        run_cell(page, "def add_gaps", slip)
        expect(run_cell(page, "check(add_gaps)")).to_contain_text("gaps to each user's next click")
        cell(page, "def add_gaps").evaluate("cell => cell.scrollIntoView()")
        snap(page, "feedback-light")
        menu(page, "Settings", "Theme", "JupyterLab Dark")
        expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        snap(page, "feedback-dark")


def test_marking_in_formgrader_reaches_the_grades(sandbox, page, private_course, lesson, tmp_path):
    written = "Memory. <script>document.title = 'ran'</script> <img src=x onerror=\"document.title = 'ran'\">"
    notebook = Maker(lesson).notebook(
        why_not_collect=written, large_sales="def large_sales(df): return df[df.amount > 100]"
    )
    handins = write_folder(tmp_path / "in", {"<b>Zoé x7[1]": {NAME: notebook}, "cut": {NAME: notebook[:900]}})
    grade = ("grade", handins, "--out", tmp_path / "class")
    course(*grade, cwd=private_course)
    with lab(tmp_path / "class", tmp_path) as address:
        page.goto(f"{address}formgrader/gradebook/90_totals/90_totals?token=t")
        link = page.get_by_role("link", name="Submission #1")
        expect(link).to_be_visible()
        page.goto(f"{address}formgrader/submissions/{_submission_id(tmp_path)}/")
        expect(page.get_by_text("<script>document.title")).to_be_visible()
        page.wait_for_load_state("networkidle")
        for field, text in (("why_not_collect", "1.5"), ("why_not_collect-comment", "Say whose memory.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(f"#{field}").fill(text)
                page.locator(f"#{field}").blur()
        assert page.title() != "ran"
        snap(page, "formgrader")
    course(*grade, cwd=private_course)
    assert [row["score"] for row in read_csv(tmp_path / "class/grades.csv")] == ["8.5", ""]
    page.goto((tmp_path / "class/report.html").as_uri())
    expect(page.locator("#review")).to_contain_text("cut off")
    expect(page.get_by_text("<b>Zoé x7[1]")).to_be_visible()
    snap(page, "report")
    page.get_by_role("link", name="8.5").click()
    expect(page.get_by_text("Say whose memory.")).to_be_visible()
    snap(page, "student-feedback")


def _submission_id(tmp_path):
    with Gradebook(f"sqlite:///{tmp_path}/class/gradebook.db") as book:
        return book.notebook_submissions("90_totals", "90_totals")[0].id
