"""The pages in Chromium, at the width of a desktop and of a phone."""

import time
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from agent.settings.links import INTERVAL
from agent.store import Entry
from agent.upstream import folder
from agent.upstream.envelope import Kind
from agent.upstream.messages import read_receipt
from odin_hub.web import fleet
from odin_plots import LEVEL_COLOURS, NARROW, WIDE
from support import need

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync"
ODD = '<img src=x onerror="alert(1)"> $x_1$ & ../?#' + "w" * 14
TENTHS = (50, 200, 400, 900, 2000, 3000)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=FLAGS.split())


@pytest.fixture(params=[("sqlite", 1200), ("postgresql", 360)], ids=["desktop-sqlite", "phone-postgresql"])
def setting(request):
    return request.param


@pytest.fixture
def url(setting, request, tmp_path):
    return (
        str(tmp_path / "hub.sqlite")
        if setting[0] == "sqlite"
        else request.getfixturevalue("postgresql").new_database()
    )


@pytest.fixture
def page(browser, setting, hub, client):
    """Signed in. A request to elsewhere, a breach of the security policy or a sideways scroll fails."""
    faults = []
    with browser.new_context(base_url=hub.address, viewport={"width": setting[1], "height": 800}) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on(
            "request",
            lambda request: request.url.startswith((hub.address, "data:")) or faults.append(request.url),
        )
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        assert (
            "default-src 'none'" in page.goto(f"/login?token={hub.token}").headers["content-security-policy"]
        )
        yield page
        assert_fits(page)
    assert not faults


def assert_fits(page):
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


@pytest.fixture
def town(hub, make):
    """Six sensors, one at each level, up to this minute. The last is stuck, and has an odd name."""
    names, first = [*(f"site-{n}" for n in range(5)), ODD], (int(time.time()) - make.START) // 60 - 2999
    now = make.START + (first + 2999) * 60

    def row(number, place):
        stuck = place == 5 and number > first + 2500
        return (
            (TENTHS[place], place, 2, 2800, 3300, 0, 4) if stuck else (TENTHS[place], place, 1, -1, -1, 0, 0)
        )

    events = [
        Entry(now - 9000, now - 9000, ODD, "drift", 0, -1, "", 1, 3001),
        Entry(now, now - 50_000, ODD, "repair", 7, 0, "false_negative", 1, 3002),
    ]
    health = [
        (name, "stuck" if name == ODD else "ok", -43.3 + n % 2 / 100, 172.6 + n / 100)
        for n, name in enumerate(names)
    ]
    hub.take(
        make.bundle(
            hub.gateway(ODD),
            make.block(3000, names, first, row=row),
            history=events,
            status=make.status(*health),
        )
    )


def test_the_fleet_shows_levels_failures_contact_and_positions(page, hub, make, town):
    hub.take(make.bundle(hub.gateway("quiet"), make.block()), now=int(time.time()) - 5 * 86400 - 9)
    page.goto("/")
    for tenths, colour in zip(TENTHS, LEVEL_COLOURS, strict=True):
        rgb = ", ".join(map(str, bytes.fromhex(colour[1:])))
        expect(
            page.locator(".tile .value").get_by_text(f"{'≈' * (tenths == 3000)}{tenths / 10}", exact=True)
        ).to_have_css("background-color", f"rgb({rgb})")
    expect(page.locator("#attention li")).to_contain_text(["quiet Last contact 5 days ago", f"{ODD} Stuck"])
    expect(page.locator(".tile", has_text="Stuck")).to_contain_text("Inferred, 280 to 330")
    expect(page.locator(".tile.old")).to_have_count(2)
    expect(page.locator(".positions img")).to_be_visible()
    assert_fits(page)
    page.locator("h2 a", has_text="onerror").click()
    expect(page.locator("h1")).to_have_text(ODD)
    expect(page.locator(".tile")).to_have_count(6)


def test_between_syncs_a_value_is_current_and_shows_its_age_and_whole_name(page, hub, make):
    synced, name = int(time.time() - 1.1 * INTERVAL), "00:00:5e:00:53:01-channel-b"
    hub.take(make.bundle(hub.gateway(), make.block(1, [name], (synced - make.START) // 60)), now=synced)
    page.goto("/")
    expect(page.locator(".figures time")).to_have_text("2 h ago")
    expect(page.locator("#attention, .tile.old")).to_have_count(0)
    assert page.locator(".tile .name").evaluate("name => name.scrollWidth <= name.clientWidth")


def test_a_large_fleet_is_a_line_for_each_gateway(page, town, monkeypatch):
    monkeypatch.setattr(fleet, "MOST_TILES", 3)
    page.goto("/")
    expect(page.locator(".counts")).to_contain_text("6 sensors 1 good 1 moderate")
    expect(page.locator(".tile")).to_have_count(0)


def test_a_sensors_page_shows_its_plots_and_moves_through_time(page, town, client):
    page.goto("/")
    page.locator(".tile", has_text="Stuck").click()
    expect(page.locator("h1")).to_contain_text(ODD)
    expect(page.locator("td").nth(1)).to_contain_text("Repair to model 7")
    expect(page.locator(".figures")).to_contain_text("16.6% inferred")
    assert_fits(page)
    plot = page.locator("picture img")
    assert plot.evaluate("image => image.naturalWidth") == (
        WIDE if page.viewport_size["width"] > 640 else NARROW
    )
    assert ">7</text>" in client.get(plot.evaluate("image => image.currentSrc")).text
    expect(page.get_by_label("Which model followed which")).to_contain_text("1×")
    page.get_by_role("link", name="Day").click()
    page.get_by_label("Earlier").click()
    expect(page.locator(".figures")).to_contain_text("0.0% inferred")
    page.get_by_label("Later").click()
    expect(page.locator(".figures")).to_contain_text("34.7% inferred")


def test_the_upload_page_takes_a_stick_and_hands_back_receipts(page, hub, make, tmp_path):
    stick, keys = tmp_path / "stick", [hub.gateway("north"), hub.gateway("south")]
    stick.mkdir()
    bundles = [folder.write(stick, make.bundle(key, make.block()), Kind.BUNDLE) for key in keys]
    (stick / "<b>cut.bundle").write_bytes(bundles[0].read_bytes()[:50])
    (stick / "earlier.receipt").write_bytes(b"not a bundle")
    page.get_by_role("link", name="Upload").click()
    page.get_by_label("Bundles").set_input_files(list(stick.iterdir()))
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#refused li")).to_contain_text(["<b>cut.bundle: the bundle is cut short"])
    expect(page.locator("#refused li")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_text("Download the receipts").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(stick / "back")
    for key, bundle, receipt in zip(keys, bundles, folder.files(stick / "back", Kind.RECEIPT), strict=True):
        assert bundle.read_bytes().endswith(read_receipt(receipt.read_bytes(), key).tag)
    assert len(hub.export()) == 12


def test_signing_out_and_in_again_returns_to_the_page(page, hub):
    expect(page.locator("h2")).to_have_text("No gateways yet")
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    page.goto("/api")
    for token, heading in (("wrong", "Sign in"), (hub.token, "API")):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in").click()
        expect(page.locator("h1")).to_have_text(heading)
        expect(page.get_by_role("alert")).to_have_count(int(token == "wrong"))
        assert_fits(page)
    expect(page.locator("main")).to_contain_text("/api/v1/results")
