"""The pages in Chromium, and the API, against the installed command's own server."""

import asyncio
import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

import counterfoil
from counterfoil.corpus.texts import Corpus
from counterfoil.runs.votes import Vote
from counterfoil.web import guards

MARKUP = "<img src=x onerror=alert(1)>"
EDIT, ARAE, MLE, DETECTOR, LIVE = range(5)
OFFLINE = [
    f"--disable-{each}" for each in ("quic", "background-networking", "component-update", "sync")
]


@contextmanager
def serving(executable, *arguments, **environment):
    command = [executable, "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Open "), line
            yield line.split()[1]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def folders(edit_run, train_latent, detector_run, sentences, tmp_path_factory):
    home = tmp_path_factory.mktemp("served")
    corpus = Corpus(
        sentences, {MARKUP: [MARKUP if " cat " in text else "dog" for text in sentences]}
    )
    settings = {"generator.width": 32, "likelihood.rate": 0.02}
    counterfoil.train(corpus, home / "mle", epochs=15, tokens="word", settings=settings)
    counterfoil.train(sentences, home / "live", epochs=2, settings=settings)
    (home / "live/summary.json").unlink()
    trained = {
        "edit": edit_run,
        "arae": train_latent("arae", labelled=True, epochs=3),
        "detector": detector_run,
    }
    for name, run in trained.items():
        shutil.copytree(run.folder.path, home / name)
    return [home / name for name in ("edit", "arae", "mle", "detector", "live")]


@pytest.fixture(scope="module")
def address(executable, folders):
    with serving(executable, *folders) as found:
        yield found


@pytest.fixture(scope="module")
def client(address):
    with httpx.Client(base_url=f"{address}api/runs", timeout=60, trust_env=False) as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not found:
        pytest.skip("the pages need Chromium. On Debian: sudo apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=OFFLINE)


@pytest.fixture
def page(browser, address):
    """It fails the test if a script throws, markup runs, or anything comes from elsewhere."""
    faults = []
    with browser.new_context(base_url=address) as context:
        made = context.new_page()
        made.on("pageerror", lambda error: faults.append(error))
        made.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1:", "blob:")) or faults.append(r.url),
        )
        yield made
        assert not made.locator("main img").count()
    assert not faults


def on(page, name):
    page.goto(f"/#{name}")
    return page.locator("section:visible")


def test_rewrite_shows_runs_side_by_side_with_their_changes(page):
    section = on(page, "rewrite")
    section.get_by_label("Sentence").fill(f"😀 the tea is bad . {MARKUP}")
    section.get_by_label("To").select_option("happy")
    section.get_by_label("Sentence").press("Enter")
    expect(section.get_by_text("Confidence", exact=False).nth(1)).to_be_visible()
    expect(section.get_by_role("heading", level=2)).to_have_text(["edit", "arae"])
    best = section.locator("article .large").first
    expect(best).to_contain_text(MARKUP)
    assert best.locator("ins").inner_text() in ("good", "lovely", "fine")
    assert best.locator("ins").get_attribute("title").startswith("Probability 0.")
    expect(section.locator("article").first.get_by_role("listitem")).to_have_count(3)


def test_generate_obeys_its_controls_marks_copies_and_downloads(page):
    section = on(page, "generate")
    section.get_by_label("Run").select_option("mle")
    section.get_by_label("Count").fill("40")
    section.get_by_label(MARKUP).select_option(label=MARKUP)
    section.get_by_label("Prefix").fill("My")
    section.get_by_role("button", name="Generate").click()
    expect(section.get_by_role("listitem")).to_have_count(40)
    texts = section.locator("li .text").all_inner_texts()
    assert sum(text.startswith("My cat") for text in texts) > 30
    assert 0 < section.get_by_text("copy", exact=True).count() < 40
    with page.expect_download() as saved:
        section.get_by_role("button", name="Download").click()
    assert saved.value.path().read_text().splitlines() == texts


def test_explore_slides_by_keyboard(page, folders):
    section, ends = (
        on(page, "explore"),
        ("the tea is bad .", "the soup was good and the cake was fine ."),
    )
    section.get_by_label("From").fill(ends[0])
    section.get_by_label("To", exact=True).fill(ends[1])
    section.get_by_role("button", name="Explore").click()
    expected = counterfoil.load(folders[ARAE]).latent.interpolate(*ends, 11)
    expect(section.locator(".large")).to_have_text(expected[0])
    section.get_by_label("Position").press("End")
    expect(section.locator(".large")).to_have_text(expected[-1])
    assert expected[0] != expected[-1]


def test_check_marks_suspects_and_names_a_mistake(page):
    section = on(page, "check")
    section.get_by_label("Text").fill(" ")
    section.get_by_label("Text").press("Control+Enter")
    expect(section.get_by_role("alert")).to_have_text("There is no text to check.")
    section.get_by_label("Text").fill(
        f"My cat on a mat often purrs.\nMy cat on a mat mat often purrs.\n{MARKUP}"
    )
    section.get_by_role("button", name="Check").click()
    good, bad, markup = (section.get_by_role("listitem").nth(n) for n in range(3))
    expect(good.locator(".pass")).to_be_visible()
    assert "mat" in bad.locator("mark").all_inner_texts()
    expect(markup).to_contain_text(MARKUP)


def test_votes_survive_a_restart_and_reach_the_review(page, browser, folders, executable):
    section = on(page, "forgery")
    section.get_by_label("Run").select_option("mle")
    expect(section.locator(".results")).to_have_attribute("aria-busy", "false")
    for count in ("1 vote", "2 votes"):
        section.locator(".option:enabled").first.click()
        expect(section.get_by_text(f"of {count}")).to_be_visible()
        expect(section.locator(".badge")).to_have_count(2)
        page.keyboard.press("Enter")
    with serving(executable, folders[MLE], COUNTERFOIL_TOKEN="open sesame") as again:
        page.goto(again.partition("#")[0])
        expect(page.get_by_role("alert")).to_contain_text("needs its token")
        page.goto(again)
        page.get_by_role("link", name="Spot the forgery").click()
        expect(page.get_by_text("of 2 votes")).to_be_visible()
        page.get_by_role("link", name="Runs").click()
        page.get_by_role("button", name="Review this run").click()
        expect(page.get_by_role("listitem").filter(has_text="fool people")).to_contain_text(
            "2 votes", timeout=60_000
        )


def test_runs_follows_training_to_its_end(page, folders):
    section = on(page, "runs")
    section.get_by_label("Run").select_option("live (mle)")
    expect(section.get_by_text("unfinished")).to_be_visible()
    curve = section.get_by_role("img", name="held-out loss")
    before = curve.get_attribute("aria-label")
    counterfoil.train(None, folders[LIVE], resume=True, epochs=5)
    expect(section.get_by_text("finished", exact=True)).to_be_visible()
    assert curve.get_attribute("aria-label") != before
    section.get_by_text("Settings").click()
    expect(section.get_by_text("generator.width")).to_be_visible()


def test_a_round_is_blind_and_takes_one_vote(client, folders):
    run, dealt = counterfoil.load(folders[ARAE]), client.post(f"/{ARAE}/rounds").json()
    assert set(dealt) == {"round", "texts", "votes", "fooling_rate"}
    vote = {"round": dealt["round"], "real": 0}
    assert client.post(f"/{MLE}/votes", json=vote).status_code == 404
    real = client.post(f"/{ARAE}/votes", json=vote).json()["real"]
    assert dealt["texts"][real] in run.splits.test.texts
    assert run.votes.read()[-1] == Vote(dealt["texts"][real], dealt["texts"][1 - real], real == 1)
    assert client.post(f"/{ARAE}/votes", json=vote).status_code == 404


def test_votes_do_not_count_for_later_weights(folders, tmp_path):
    run = counterfoil.load(shutil.copytree(folders[MLE], tmp_path / "run"))
    run.votes.add(Vote("a", "b", True))
    assert not counterfoil.train(None, run.folder.path, resume=True, epochs=30).votes.read()


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        ("/2/generate", {"json": {}, "headers": {"Host": "example.test"}}, 403),
        ("/2/generate", {"json": {}, "headers": {"Origin": "http://example.test"}}, 403),
        ("/2/generate", {"json": {}, "headers": {"Origin": "null"}}, 403),
        ("/2/generate", {"json": {"count": 1001}}, 422),
        ("/2/generate", {"json": {"labels": ["bird"]}}, 422),
        ("/2/generate", {"json": {"out": "a.txt"}}, 422),
        (
            "/2/generate",
            {"content": rb'{"prefix": "\ud800"}', "headers": {"Content-Type": "application/json"}},
            422,
        ),
        ("/2/generate", {"content": b" " * 300_000}, 413),
        ("/2/generate", {"content": iter([b" " * 100_000] * 3)}, 413),
        ("/0/generate", {"json": {}}, 422),
        ("/0/rewrite", {"json": {"text": "a" * 1001, "to": "happy"}}, 422),
        ("/3/check", {"json": {"texts": ["a" * 15_000] * 2}}, 422),
        ("/-1/generate", {"json": {}}, 404),
        ("/mle/generate", {"json": {}}, 422),
    ],
)
def test_a_wrong_request_gets_a_reason(client, folders, path, options, status):
    response = client.post(path, **options)
    assert response.status_code == status
    assert str(folders[0].parent) not in response.json()["error"]


def test_any_other_address_gets_a_token(monkeypatch, folders):
    from counterfoil.web import server

    made, real = [], server.socket.create_server
    monkeypatch.setattr(server.socket, "create_server", lambda *_, **__: real(("127.0.0.1", 0)))
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda self, _: made.append(self.config.app))
    server.serve([folders[MLE]], "0.0.0.0", 0, None, None, None, made.append)
    token = made[0].partition("#token=")[2]
    assert len(token) > 20
    assert made[1].user_middleware[0].kwargs == {"token": token}


def test_concurrent_answers_are_those_of_the_python_api(client, folders):
    run = counterfoil.load(folders[MLE])

    def texts(seed):
        return [
            each["text"]
            for each in client.post(f"/{MLE}/generate", json={"seed": seed}).json()["samples"]
        ]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(texts, range(96))) == [run.sample(10, seed=seed) for seed in range(96)]


def test_overload_is_refused_while_the_work_goes_on(monkeypatch):
    monkeypatch.setattr(guards, "MOST_WAITING", 2)
    worker, released = guards.Worker(), threading.Event()

    async def three_at_once():
        waiting = [asyncio.create_task(worker.do(released.wait)) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(guards.HTTPException, match="503"):
            await worker.do(released.wait)
        released.set()
        return await asyncio.gather(*waiting), await worker.do(lambda: "again")

    with ThreadPoolExecutor(1) as pool:  # Playwright's event loop has this thread.
        assert pool.submit(asyncio.run, three_at_once()).result() == ([True, True], "again")
