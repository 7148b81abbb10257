import pytest

from magent.tools.web.extractor import extract


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<nav>Menu</nav><h2>A\n title</h2>one <b>two</b><!-- x --> 3", "## A title\n\none two 3"),
        ("<p>Banner</p><main>Body</main>Footer", "Body"),
        ("<main></main>Outside", "Outside"),
        ("<code>create_new&lt;<a href='/t'>T</a>&gt;</code>", "`create_new<T>`"),
        ("<details><pre>a\n\n\n  <b>b</b><br>c</pre>d</details>", "```\na\n\n\n  b\nc\n```\n\nd"),
        ("<pre><div>a</div><div>  b</div></pre>", "```\na\n  b\n```"),
        ("<table><tr><th>A<th>B<tr><td>1<td>2</table>", "| A | B |\n| 1 | 2 |"),
        ("<ul><li><p>one</p><li>two</ul>", "- one\n\n- two"),
        ("<base href='/v2/'><a href='x'><img alt='X'></a>", "[X](http://docs.test/v2/x)"),
        (
            "<a href='#top'>a</a> <a href='javascript:b()'>b</a> <a href='//['>c</a><a href=x></a>",
            "a b c",
        ),
        ("<div>" * 1000 + "Deep", "Deep"),
        ("", ""),
    ],
    ids=range(12),
)
def test_html_keeps_what_a_reader_would_see(html, text):
    assert extract(html.encode(), "http://docs.test/", "text/html", "")[1] == text


@pytest.mark.parametrize(
    "body", ["<p>Привет".encode(), "<meta charset=koi8-r>Привет".encode("koi8-r")]
)
def test_without_a_header_a_page_is_utf8_or_says_what_it_is(body):
    assert extract(body, "http://docs.test/", "text/html", "")[1] == "Привет"
