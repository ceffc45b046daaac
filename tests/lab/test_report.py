from html.parser import HTMLParser

HOSTILE = "<script>$x^$</script>"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.labels, self.text = set(), [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.labels += [value for name, value in attributes if name == "aria-label"]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_page_that_opens_with_its_findings(lab, town, tmp_path):
    for name in ("town.csv", "town.sites.csv"):
        (tmp_path / name).write_text((town / name).read_text().replace("site-01", HOSTILE))
    output = tmp_path / "page.html"
    run = [
        "report",
        tmp_path / "town.csv",
        "--weather",
        town / "weather.csv",
        "--targets",
        2,
        "--steps",
        1200,
    ]
    found = lab.json(*run, "-o", output)
    page = Page(output.read_text("utf-8"))
    assert f"off by {found['evaluation']['methods']['odin']['mae']:.1f} µg/m³" in found["summary"][0]
    assert all(page.text.index(sentence) < page.text.index("Kappa") for sentence in found["summary"])
    assert all(
        word in page.text for word in ("kriging", "dynse", "Nemenyi", "Confusion", "without a weather record")
    )
    assert {"The wind, coloured by the active model", "Changes of model", f"PM2.5 at {HOSTILE}"} <= set(
        page.labels
    )
    assert not page.tags & {"script", "link", "iframe"}
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_a_tiny_record_still_gives_a_page(lab, tmp_path):
    rows = "".join(f"2024-01-01T00:{minute:02}Z,5,5\n" for minute in range(12))
    (path := tmp_path / "tiny.csv").write_text("time,a,b\n" + rows)
    assert "few readings" in lab.text("report", path, "-o", tmp_path / "page.html")
    assert "nan" not in Page((tmp_path / "page.html").read_text("utf-8")).text.split()


def test_a_failure_leaves_the_earlier_report(lab, tmp_path):
    (output := tmp_path / "page.html").write_text("earlier")
    assert "no such file" in lab.error("report", tmp_path / "none.csv", "-o", output)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
