"""Marking in Chromium: the app with a large class, and compared with formgrader."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import nbformat
import numpy as np

from cs231n.instructor.autograder.records import Score
from cs231n.instructor.gradebook.gradebook import Gradebook
from cs231n.instructor.gradebook.marks import Event
from cs231n.instructor.gradebook.models import Student
from cs231n.instructor.reports.publish import publish_reports
from tests.helpers.servers import wait_for_server
from tests.helpers.submissions import read_grades

from .grading import create_class
from .measure import REGISTRY, measure_command, measure_seconds, print_timing

if TYPE_CHECKING:
    from playwright.sync_api import Page

QUESTION = "q1a"  # out of 2
TOKEN = "benchmark"

# Counts what the browser receives, and times from the last key to the frame with a new answer.
# READY names the answer that can be marked now, if there is one.
OBSERVER_SCRIPT = """
const count = (name) => (sessionStorage[name] = Number(sessionStorage[name] ?? 0) + 1);
addEventListener("keydown", (event) => {
  count(event.key === "Control" ? "modifiers" : "keys");
  sessionStorage.pressed = performance.timeOrigin + event.timeStamp;
}, true);
addEventListener("mousedown", () => count("clicks"), true);
let last;
(function watch() {
  const answer = READY;
  if (answer && answer !== last) {
    last = answer;
    setTimeout(() => {
      const since = Number(sessionStorage.pressed ?? performance.timeOrigin);
      window.shown = { answer, wait: (performance.timeOrigin + performance.now() - since) / 1000 };
    });
  }
  requestAnimationFrame(watch);
})();
"""
APP_READY = """document.querySelector("#answer")?.dataset.student
  ?? (document.querySelector("#answer-view .notice") && "the end")"""
FORMGRADER_READY = """location.pathname.includes("/gradebook/") ? "the end"
  : window.formgrader?.grades?.loaded && window.MathJax?.loaded && window.submission_id"""


def benchmark_marking_app(size: int = 3000) -> None:
    import psutil

    with _create_graded_class(size) as output_directory:
        _add_random_marks(output_directory)
        print_timing(
            f"publish, {size} students",
            measure_seconds(lambda: publish_reports(REGISTRY, output_directory), 1, warm_up=False),
        )
        start_time = time.perf_counter()
        with _run_marking_app(output_directory) as (url, pid):
            print_timing("start the marking app", time.perf_counter() - start_time)
            with _open_browser(APP_READY) as page:
                page.goto(f"{url}/desk/?token={TOKEN}")
                for name in ("open a question, the first time", "open it again"):
                    page.goto(f"{url}/desk/question/{QUESTION}")
                    print_timing(name, _wait_for_next_answer(page)["wait"])

                server, before = psutil.Process(pid), Gradebook(REGISTRY, output_directory).revision
                shown, latencies, cpu = _wait_for_next_answer(page), [], sum(server.cpu_times()[:2])
                for n in range(100):
                    page.keyboard.press("012as"[n % 5])  # points, or a comment with its points
                    shown = _wait_for_next_answer(page, shown["answer"])
                    latencies.append(shown["wait"])
                cpu = (sum(server.cpu_times()[:2]) - cpu) / len(latencies)
                assert Gradebook(REGISTRY, output_directory).revision == before + len(latencies)
                note = f"the server's CPU time: {cpu:.3f} s each"
                print_timing(
                    "key to next answer, median of 100", statistics.median(latencies), note
                )
                print_timing("key to next answer, worst of 100", max(latencies))

                student = f"student/{shown['answer']}"
                pages = {"the queue": "queue", "the class": "report", "a student": student}
                for name, path in pages.items():
                    elapsed = measure_seconds(
                        partial(_load_page, page, f"{url}/desk/{path}"), warm_up=False
                    )
                    print_timing(f"load the page of {name}", elapsed)


def benchmark_formgrader(size: int = 40) -> None:
    """Both start on the first answer, and give each the same whole points and no comment."""
    with _create_graded_class(size) as output_directory:
        answers = {
            g.student.name: g.record.answers[QUESTION]
            for g in Gradebook(REGISTRY, output_directory).compute_grades()
        }
        expected = {name: float(_compute_expected_points(text)) for name, text in answers.items()}

        with _run_marking_app(output_directory) as (url, _), _open_browser(APP_READY) as page:
            page.goto(f"{url}/desk/?token={TOKEN}")
            first = f"{url}/desk/question/{QUESTION}"
            our_time = _mark_all_answers(
                "the marking app", page, first, size, ".student-answer", lambda points: [points]
            )
        publish_reports(REGISTRY, output_directory)
        assert {
            name: float(row[QUESTION]) for name, row in read_grades(output_directory).items()
        } == expected

        from nbgrader.api import Gradebook as NbgraderGradebook

        course = _create_nbgrader_course(output_directory.with_name("nbgrader"), answers)
        database = f"sqlite:///{course / 'gradebook.db'}"
        with NbgraderGradebook(database) as gradebook:
            start = min(notebook.id for notebook in gradebook.notebook_submissions("hw", "hw"))
        with _run_formgrader(course) as url, _open_browser(FORMGRADER_READY) as page:
            page.goto(f"{url}/login")
            page.locator("#password_input").first.fill(TOKEN)
            with page.expect_navigation():
                page.keyboard.press("Enter")

            def get_keys(points: str) -> list[str]:
                """Control+. saves, and opens the next submission with the same box selected."""
                is_in_box = page.evaluate("document.activeElement.matches('.score')")
                return [*([] if is_in_box else ["Tab"]), points, "Control+."]

            first = f"{url}/formgrader/submissions/{start}/"
            peer_time = _mark_all_answers(
                "formgrader", page, first, size, ".nbgrader_cell", get_keys
            )
        with NbgraderGradebook(database) as gradebook:
            saved = {n: gradebook.find_grade(QUESTION, "hw", "hw", n).manual_score for n in answers}
        assert saved == expected
        print(
            f"  All {size} marks were saved in each. Its wait is {peer_time / our_time:.1f}x ours."
        )


def _mark_all_answers(
    name: str, page: Page, first: str, size: int, work: str, get_keys: Callable[[str], list[str]]
) -> float:
    """Read each answer from the screen and press its keys. Gives the time spent waiting."""
    page.evaluate("sessionStorage.clear()")
    page.goto(first)
    shown, latencies, pressed, loads = _wait_for_next_answer(page), [], Counter[str](), []
    page.on("load", lambda _: loads.append(page.url))
    for _ in range(size):
        for key in get_keys(_compute_expected_points(page.inner_text(work))):
            page.keyboard.press(key)
            pressed.update(keys=1, modifiers=key.count("+"))
        shown = _wait_for_next_answer(page, shown["answer"])
        latencies.append(shown["wait"])
    assert shown["answer"] == "the end"
    page.wait_for_load_state()
    stored = page.evaluate("({ ...sessionStorage })")
    counted = Counter({kind: int(stored.get(kind, 0)) for kind in ("keys", "modifiers", "clicks")})
    assert counted == pressed, (counted, pressed)
    note = (
        f"median {statistics.median(latencies):.3f} s; {counted['keys']} keys "
        f"({counted['modifiers']} with Ctrl), {counted['clicks']} clicks, {len(loads)} page loads"
    )
    print_timing(f"{name}, waiting over {size} answers", sum(latencies), note)
    return sum(latencies)


def _compute_expected_points(answer: str) -> str:
    return str(int(re.findall(r"I tried (\d+) inputs", answer)[0]) % 3)


def _wait_for_next_answer(page: Page, last: str = "") -> dict:
    script = "last => window.shown && window.shown.answer !== last && window.shown"
    return page.wait_for_function(script, arg=last).json_value()


def _load_page(page: Page, url: str) -> None:
    assert page.goto(url).ok
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


@contextmanager
def _create_graded_class(size: int) -> Iterator[Path]:
    """One graded submission, multiplied. Each has its own answers, and every other a mistake."""
    rng = np.random.default_rng(0)
    words = {
        n: re.findall(r"[A-Za-z]+", f"{q.prompt} {q.model_answer}")
        for n, q in REGISTRY.questions.items()
    }
    with create_class(1, "digits", tuned=True) as root:
        measure_command("-m", "cs231n", "grade", root / "in", "--out", root / "out")
        gradebook, students = Gradebook(REGISTRY, root / "out"), []
        (grade,) = gradebook.compute_grades()
        code = [name for name in grade.record.scores if name not in REGISTRY.questions]
        for n in range(size):
            answers = {
                name: " ".join(rng.choice(words[name], rng.integers(15, 120)))
                + f". I tried {n} inputs."
                + f" So $e^{{z_c + {n}}}$ cancels." * (rng.random() < 0.2)
                for name in grade.record.answers
            }
            scores = {
                name: replace(score, work=answers.get(name, score.work))
                for name, score in grade.record.scores.items()
            }
            if n % 2:
                cause, review_reason = f"mistake {n % 7}", "it ran out of time" * (n % 50 == 1)
                scores[code[rng.integers(len(code))]] = Score(0.5, cause, [cause], review_reason)
            record = replace(grade.record, answers=answers, scores=scores, content_digest=str(n))
            gradebook.records.save_record(name := f"student{n}", record)
            versions = {item: str(it) for item, it in record.compute_versions().items()}
            students.append(Student(name, record_name=name, versions=versions))
        gradebook.database.add_run(gradebook.run, students)
        yield root / "out"


def _add_random_marks(output_directory: Path) -> None:
    """A third of the written answers have points, and half of those one of nine comments."""
    gradebook, rng, events = Gradebook(REGISTRY, output_directory), np.random.default_rng(0), []
    for name in filter(REGISTRY.questions.__contains__, gradebook.points):
        for student in gradebook.students:
            if (kind := int(rng.integers(54))) < 18:
                changes = {"points": gradebook.points[name] * (kind % 3) / 2}
                changes |= {"comment": f"See step {kind} for $e^z$."} if kind < 9 else {}
                version = student.get_version(name)
                events.append(Event(student.key, name, changes, gradebook.points[name], version, 0))
    gradebook.database.add_events(events)


def _create_nbgrader_course(course: Path, answers: dict[str, str]) -> Path:
    """Each notebook holds only the question and its answer, which is the least it could load."""

    def write_notebook(directory: Path, answer: str) -> None:
        role = {"grade": True, "solution": True, "locked": False, "task": False, "points": 2}
        metadata = {"nbgrader": {"schema_version": 3, "grade_id": QUESTION, **role}}
        cells = [
            nbformat.v4.new_markdown_cell(REGISTRY.questions[QUESTION].prompt),
            nbformat.v4.new_markdown_cell(answer, metadata=metadata),
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        (directory / "hw").mkdir(parents=True)
        nbformat.write(notebook, directory / "hw" / "hw.ipynb")

    write_notebook(course / "source", REGISTRY.questions[QUESTION].model_answer)
    for name, answer in answers.items():
        write_notebook(course / "submitted" / name, answer)
    (course / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "course"')
    for step in (["generate_assignment"], ["autograde", "--no-execute"]):
        words = [sys.executable, "-m", "nbgrader", *step, "hw"]
        subprocess.run(words, cwd=course, capture_output=True, check=True)
    return course


class _CachedFiles(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Cache-Control", "max-age=3600")
        self.send_header("Access-Control-Allow-Origin", "*")  # for the fonts
        super().end_headers()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def _run_formgrader(course: Path) -> Iterator[str]:
    """Its pages wait for MathJax 2 from a CDN. Here that is nbclassic's copy, cached as well."""
    from jupyter_core.paths import jupyter_path

    directory = files("nbclassic") / "static/components/MathJax"
    handler = partial(_CachedFiles, directory=str(directory))
    fonts = 'availableFonts: [], imageFont: null, preferredFont: null, webFont: "STIX-Web"'
    macro = "nbconvert/templates/base/mathjax.html.j2"
    original = next(path for path in map(Path, jupyter_path(macro)) if path.exists())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as cdn:
        script = f"127.0.0.1:{cdn.server_port}/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full,Safe"
        (copy := course / "data" / macro).parent.mkdir(parents=True)
        text = re.sub(r'https://[^"]+', f"http://{script}", original.read_text(), count=1)
        copy.write_text(text.replace("TeX: {", f'"HTML-CSS": {{ {fonts} }}, TeX: {{'))
        options = ["--ip=127.0.0.1", "--allow-root"]
        options += ["--ServerApp.jpserver_extensions=nbgrader.server_extensions.formgrader=True"]
        threading.Thread(target=cdn.serve_forever, daemon=True).start()
        try:
            with _run_server(["jupyter_server", *options], course) as (url, _):
                yield url
        finally:
            cdn.shutdown()


def _run_marking_app(output_directory: Path):
    return _run_server(
        ["cs231n", "mark", str(output_directory), "--no-browser"], output_directory.parent
    )


@contextmanager
def _run_server(words: list[str], directory: Path) -> Iterator[tuple[str, int]]:
    """Its address and process. It is killed, so a mark counts only if it was already saved."""
    with tempfile.TemporaryDirectory() as home:
        log = Path(home, "log")
        settings = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], home)
        settings |= {"JUPYTER_TOKEN": TOKEN, "JUPYTER_PATH": str(directory / "data")}
        with log.open("w") as file:
            options = {
                "cwd": directory,
                "env": os.environ | settings,
                "stdout": file,
                "stderr": file,
            }
            process = subprocess.Popen([sys.executable, "-m", *words], **options)
        try:
            yield wait_for_server(process, log), process.pid
        finally:
            process.kill()
            process.wait()


@contextmanager
def _open_browser(ready: str) -> Iterator[Page]:
    from playwright.sync_api import sync_playwright

    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=shutil.which("chromium"), args=offline) as browser,
    ):
        page = browser.new_page(bypass_csp=True)  # the driver waits by evaluating text
        page.add_init_script(OBSERVER_SCRIPT.replace("READY", ready))
        yield page
