import pytest

from magent.tools.files.definitions import Outline

# The lines of `wanted` are marked with `>`.
SOURCES = {
    "python": '''
 class A:
>    @mark(
>        1,
>    )
>    async def wanted(
>        self,
>    ) -> None:
>        """
>text
>        """
>
>        wanted()

     def other(self): ...
''',
    "constant": "\n x = 1\n>wanted: list[int] = [\n>    1,\n>]\n y = 2",
    "go": "\n>// Says why.\n>func (a *A) wanted(x int) {\n>\tif x {\n>\t}\n>}\n func other() {}",
    "go type": "\n>type wanted struct {\n>\tx int\n>}\n ",
    "rust": "\n>#[inline]\n>pub(crate) fn wanted<T>()\n>where\n> T: A,\n>{\n> 1\n>}\n fn b() {}",
    "c": "\n int wanted();\n>char *wanted(int a,\n> int b)\n>{\n>#if A\n>  f();\n>#endif\n>}",
    "java": "\n class A {\n>  public List<B> wanted() {\n>    if (wanted()) {\n>    }\n>  }\n }",
    "javascript": "\n>export const wanted = async (a) => {\n>  b();\n>};\n wanted(1);",
    "template": "\n>function wanted() {\n>  fail(`one\n>- two`);\n>}\n wanted();",
    "label": "\n>int wanted(void)\n>{\n>  goto end;\n>fail:\n>  return 1;\n>}\n int b;",
    "unclosed": "\n>function wanted() {\n>  a();\n function other() {\n   b();\n }",
    "ruby": "\n module A\n>  def self.wanted(a)\n>    1\n>  end\n end",
    "lisp": '\n>;;;###autoload\n>(cl-defun wanted ()\n>  "One.\n>Two."\n>  1)\n \n (defvar b)',
}


@pytest.mark.parametrize("language", SOURCES)
def test_a_definition_is_found_by_name_and_from_inside(language):
    marked = SOURCES[language].split("\n")[1:]
    outline = Outline([line[1:] for line in marked])
    (found,) = outline.named("wanted")
    assert list(found.lines) == [n for n, line in enumerate(marked, 1) if line.startswith(">")]
    assert next(outline.around(found.heading + 1)) == found


def test_a_qualified_name_picks_one_of_several():
    outline = Outline(["class A:", "  def f(): ...", "class B:", "  def f(): ..."])
    assert [each.heading for each in outline.named("f")] == [2, 4]
    assert [each.heading for each in outline.named("B.f")] == [4]


def test_a_method_is_found_by_its_class_however_far_down_it_lies():
    lines = ["class Command {", *["  field = 1;"] * 3_000, "  parse(argv) {", "  }", "}"]
    assert [each.heading for each in Outline(lines).named("Command.parse")] == [3_002]
