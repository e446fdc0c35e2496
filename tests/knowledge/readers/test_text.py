"""HTML, CSV, subtitles and Markdown, as they really come."""

import pytest

from knowledge.readers.document import Unreadable
from tests.knowledge.readers.reading import headings, read


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<title>T</title><h1>Tip</h1>No body tag.<p>At all.", "Tip\n\nNo body tag.\n\nAt all."),
        ("<head><meta charset=utf-8><article><p>Still read.</article>", "Still read."),
        ("<p>A<span hidden>1</span><span style='display: none'>2</span> b", "A b"),
        ("<style>.up{vertical-align:super}</style><p>10<span class=up>6</span>", "10⁶"),
        ("<style>.old{text-decoration:line-through}</style><p><b class=old>40</b> 25", "~~40~~ 25"),
        ("<style>.price .old{text-decoration:line-through}</style><p class=price><b class=old>40</b>25", "~~40~~25"),
        ("<style>.price>.old{text-decoration:line-through}</style><p class=price><i><b class=old>40</b></i>", "40"),
        ("<style>p > b.a.up{vertical-align:super}</style><p>10<b class='up a'>6</b> <b class=up>7</b>", "10⁶ 7"),
        ("<style>.was b{text-decoration:line-through}</style><p><i class=was><b>40</b></i><b>25</b>", "~~40~~25"),
        ("<style>[data-price='old']{text-decoration:line-through}</style><b data-price=old>40</b>25", "~~40~~25"),
        ("<style>p b[up]{vertical-align:super}</style><p>10<b up>6</b> <b down>7</b>", "10⁶ 7"),
        ("<p><b style='display:inline-block'>40</b>25<p style='display:grid'><b>4</b><b>2</b>", "40 25\n\n4 2"),
        ("<style>b+b{vertical-align:super}</style><p><b>10</b><b>6</b>", "10⁶"),
        ("<style>p>:first-child{text-decoration:line-through}</style><p><b>40</b><b>25</b>", "~~40~~25"),
        ("<style>#a{text-decoration:none}.b{text-decoration:line-through}</style><b id=a class=b>40</b>", "40"),
        ("<style>.a::before{content:'−'}.a:after{content:' kg'}b:after{color:red}</style><b class=a>4</b>", "−4 kg"),
        ("<style>.a::before{content:'»'}p!{x:y}</style><p class=a>350<a role=doc-noteref>2</a>", "350[2]"),
        ("<p>A<b style='font-size:0'>1</b><dialog>2</dialog>", "A"),
        ("<table><tr><th>A<th>B<tr><td>1<td hidden>2<td>3</table>", "A | B\n1 | 3"),
        ("<div role=table><div role=row><span role=cell>1</span><span role=cell>2</span></div></div>", "1 | 2"),
        ("<p><span class=line-through>40</span><span>25</span>", "~~40~~25"),
        ("<p style='display:flex'><span>40</span><span>25</span><span>%</span>", "40 25%"),
        ("<p><span>10</span><span style='position:relative;top:-3.0pt'>6</span> cells", "10⁶ cells"),
        ("<p>10<span style='vertical-align:top'>-6</span> of <span style='vertical-align:top'>7</span>", "10⁻⁶ of 7"),
        ("<p>10<span style='vertical-align:.4em'>6</span>, 1<span style='vertical-align:0px'>6</span>", "10⁶, 16"),
        ("<p><b style='vertical-align:top'>10</b><b style='vertical-align:top'>6</b>", "106"),
        (
            "<style>i,.a,.b{position:relative;font-size:.8em}.a{top:-.33em}.b{top:0.08em}</style>"
            "<p>5 m<b class=a>2</b> of H<b class=b>2</b>O <b style='position:relative;top:1px'>7</b>",
            "5 m² of H₂O 7",
        ),
        ("<p>10<span style='font-variant-position:super'>6</span>", "10⁶"),
        ("<p>It is <script type='math/tex'>E=10^6</script><script>run()</script> here.", "It is E=10^6 here."),
        ("<ol start=3 type=a><li>Pay<li value=7>Leave</ol>", "c. Pay\n\ng. Leave"),
        ("<p>Text.<aside>A side note.</aside><figure><figcaption>Fig. 1</figure>", "Text.\n\nA side note.\n\nFig. 1"),
        ("<p>2<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "2 1/2"),
        ("<div role=navigation><a href=n>next</a> |</div><p>Short.<footer>© Us</footer>", "Short."),
        ("<ul><li><a href=a>Home</a><li><a href=b>News</a><li><a href=c>Shop</a></ul><p>Short.", "Short."),
        ("<table><tr><td rowspan=2><img alt='[Tip]'><th>Tip<tr><td>Use sudo.</table>", "Tip\n\nUse sudo."),
        (
            "<nav><a href=n>next</a></nav><h1>Index</h1><p><a href=a>A</a> <a href=b>B</a> <a href=c>C</a>",
            "Index\n\nA B C",
        ),
        ("<pre><span class=linenos>1</span>x = 1\n<span class=ln> 2</span>5 + x</pre>", "x = 1\n5 + x"),
        ("<p>Verse <span class=ln>2</span>", "Verse 2"),
        ("<div style='white-space:pre-wrap'>if a:\n  12\n345</div>", "if a:\n  12\n345"),
        ("<xmp>1\n2</xmp><listing>3</listing><hgroup>4</hgroup>5", "1\n2\n\n3\n\n4\n\n5"),
        ("<p>1<b style='display:inline-flex'>2</b>3<b style='float:right'>4 kg</b>", "1 2 3 4 kg"),
        ("<p><b style='float:left'>O</b>nce", "Once"),
        ("<style>@media screen{.a{text-decoration:line-through}}</style><b class=a>40</b>25", "~~40~~25"),
        ("<style>@layer a,b;@layer b{.a{vertical-align:super}}</style>10<b class=a>6</b>", "10⁶"),
        ("<style>@media print{@layer b{.a{display:none}}}.b{display:none}</style><b class=a>1</b><b class=b>2", "1"),
        ("<table><tr><th>A<th>B<tbody style='text-decoration:line-through'><tr><td>1<td>2", "A | B\n~~1~~ | ~~2~~"),
        ("<math><mn>5</mn><mo>&#x2062;</mo><mn>10</mn><mo>&#x2062;</mo><mi>x</mi></math>", "5×10x"),
        ("<table><tr><th>A<th>B<tr><td>1<br>2<td>3</table>", "A | B\n1; 2 | 3"),
    ],
)
def test_html(page, text):
    assert read(page, "page.html").text == text


LINKS = "<ul><li><a href=a>Nile</a><li><a href=b>Rhine</a><li><a href=c>Po</a></ul>"


@pytest.mark.parametrize(
    ("page", "text", "warnings"),
    [
        ("<p>Tea: 4.<footer>Prices exclude 19% tax.</footer>", "Tea: 4.", ["1 footer was not read."]),
        (f"<p>Rivers.</p>{LINKS}<p>End.</p>{LINKS}", "Rivers.\n\nEnd.", ["2 link lists were not read."]),
        (f"<nav>{LINKS}</nav><p>Rivers.</p><div class=menu>{LINKS}</div><footer>{LINKS}</footer>", "Rivers.", []),
        (f"<p>Rivers.</p><h2>Surveyed</h2>{LINKS}", "Rivers.\n\nSurveyed\n\nNile\n\nRhine\n\nPo", []),
    ],
)
def test_what_is_left_out_and_may_be_no_menu_is_a_warning(page, text, warnings):
    document = read(page, "page.html")
    assert (document.text, document.warnings) == (text, warnings)


def test_a_long_table_repeats_its_header_in_each_part():
    rows = "".join(f"<tr><td>Farm {n}<td>{n}" for n in range(400))
    parts = read(f"<table><tr><th>Site<th>Yield{rows}</table>", "a.html").text.split("\n\n")
    assert len(parts) > 1
    assert {part.partition("\n")[0] for part in parts} == {"Site | Yield"}
    assert [line for part in parts for line in part.split("\n")[1:]] == [f"Farm {n} | {n}" for n in range(400)]


def test_a_picture_is_a_warning_and_leaves_no_hole():
    document = read("<p>It is <img src=x.png alt='x squared'> in all.", "a.html")
    assert (document.text, document.warnings) == ("It is [image: x squared] in all.", ["1 image was not read."])


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("Shift_JIS", "cp932", "手順①を見る"),
        ("ISO-2022-JP", "iso2022_jp", "東京の人口"),
        ("iso-8859-9", "cp1254", "Iğdır’da 5 €"),
        ("iso-8859-1", "cp1252", "It’s 5 €"),
        ("gb2312", "gbk", "朱镕基"),
        ("euc-kr", "cp949", "똠방각하"),
    ],
)
def test_a_label_means_what_it_does_to_a_browser(label, codec, text):
    assert read(f"<meta charset={label}><p>{text}".encode(codec), "a.html").text == text
    assert read(text.encode(codec), charset=label).text == text
    assert read(text.encode(codec), encoding=label).text == text


@pytest.mark.parametrize(("codec", "city"), [("cp1251", "Новосибирск"), ("cp1253", "Θεσσαλονίκη"), ("cp1252", "Köln")])
def test_a_few_names_among_english_rows_read_by_a_stated_encoding_and_a_guess_is_named(codec, city):
    rows = "".join(f"{n},{'London' if n % 10 else city},delivered on time\n" for n in range(300))
    data = f"id,city,status\n{rows}".encode(codec)
    stated, guessed = read(data, "a.csv", encoding=codec), read(data, "a.csv")
    assert stated.text.count(city) == 30
    assert guessed.warnings[1:] == stated.warnings and f"as {guessed.encoding}, by a guess" in guessed.warnings[0]
    assert "saved as UTF-8" in guessed.warnings[0]  # The console and the terminal cannot state an encoding.


def test_a_stated_encoding_is_checked():
    assert read("Süd".encode("cp437"), encoding="cp437").encoding == "cp437"
    with pytest.raises(Unreadable, match="Line 2 is not valid utf-8"):
        read(b"a\n\xff", encoding="utf-8")
    with pytest.raises(Unreadable, match="not a known encoding"):
        read(b"a", encoding="rot13")


def test_bytes_that_were_lost_are_a_warning():
    document = read("<meta charset=utf-8><p>Café 1".encode() + b"\xa05", "a.html")
    assert document.warnings == ["1 of its characters could not be read as utf-8, and stand as “\ufffd”."]


def test_a_repeated_cue_was_said_again():
    cues = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\nNo!\n\n" for n in (1, 2, 3))
    assert read(cues, "a.srt").text == "No! No! No!"


def test_markdown_has_sections_but_not_in_its_code():
    document = read("# Rivers\n\n```\n# a comment\n```\n\nNile\n----\nIt is long.", "a.md")
    assert headings(document) == [(1, "Rivers", "# Rivers"), (2, "Nile", "Nile")]


def styled(rules, body):
    return read(f"<!doctype html><style>{rules}</style><p>Open.</p>{body}", "a.html")


@pytest.mark.parametrize(
    ("rules", "is_read"),
    [
        ("div.b {display: none}", False),
        (".b {display: flex} div.b {display: none}", False),
        (".a .b {display: none}", False),
        (".b.c {visibility: hidden}", False),
        ("#top > div {display: none}", False),
        ("p ~ * > * {display: none}", False),
        (".b:not(.open) {display: none}", True),
        (".c .b {display: none}", True),
        ("p.b {display: none}", True),
        (".a .b {display: none} .a.open .b {display: block}", True),
        (".a div {display: none} .a:hover > div {display: block}", True),
        (".a .b {display: none} .c {display: block !important}", True),
        (".a .b {display: none} @media (min-width: 40em) {.b {display: block}}", True),
        ("@media print {.a .b {display: none}}", True),
    ],
)
def test_a_compound_selector_hides_what_no_other_rule_may_show(rules, is_read):
    document = styled(rules, '<section class="a" id="top"><div class="b c">Rent 40.</div></section>')
    assert document.text == "Open." + "\n\nRent 40." * is_read


@pytest.mark.parametrize(
    ("rules", "inline", "more", "is_read"),
    [
        ("", "opacity: 0", "", False),
        (".b {opacity: 0.0}", "", "", False),
        ("body .b {opacity: 0}", "", "", False),
        ("", "opacity: 0", "<script src='a.js'></script>", True),
        (".b {opacity: 0}", "", "<link rel='stylesheet' href='a.css'>", True),
        (".b {opacity: 0; animation: appear 1s forwards}", "", "", True),
        (".b {opacity: 0} .b:hover {opacity: 1}", "", "", True),
    ],
)
def test_transparent_text_is_read_only_if_it_may_fade_in(rules, inline, more, is_read):
    document = styled(rules, f'<p class="b" style="{inline}">Rent 40.</p><p style="opacity: 0.5">Pale.</p>{more}')
    assert document.text == "Open." + "\n\nRent 40." * is_read + "\n\nPale."
    (warning,) = document.warnings
    assert warning.startswith("Transparent text was read" if is_read else "1 transparent passage was not read.")


def test_text_in_noscript_is_a_warning():
    silent = "<noscript><img src='a.gif'><style>p {color: red}</style></noscript>"
    document = styled("", f"<noscript><p>Rent 40.</p></noscript>{silent}")
    assert (document.text, document.warnings) == ("Open.", ["1 <noscript> passage was not read."])
