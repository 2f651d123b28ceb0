# SPDX-License-Identifier: Apache-2.0
"""The README and the manual against the code, and each check against a page that is wrong.

docs_test.py Text [BUILD.NINJA]
docs_test.py Code C_COMPILER CXX_COMPILER LIBRARY
"""

import re
import shlex
import sys
import unittest
from pathlib import Path

import checks
from checks import ROOT, Page

ARGUMENTS = sys.argv[2:]
MANUAL = sorted(ROOT.glob("doc/*.md"))
PAGES = [Page(path, path.read_text(encoding="utf-8")) for path in [*ROOT.glob("*.md"), *MANUAL]]


def made_up(text):
    return Page(ROOT / "doc/made-up.md", text)


def block(language, code, check=""):
    return made_up(f"{check and f'<!-- {check} -->'}\n```{language}\n{code}\n```\n")


class Case(unittest.TestCase):
    def holds_for_every_page(self, check):
        problems = [f"{page.path.relative_to(ROOT)}: {problem}" for page in PAGES for problem in check(page)]
        if problems:
            self.fail("\n" + "\n".join(problems))

    def catches(self, problems, words):
        self.assertIn(words, "\n".join(problems))


class Text(Case):
    def test_no_code_escapes(self):
        self.holds_for_every_page(checks.unchecked_code)
        for page, words in [
            (block("c", "umsh_close(context);"), "no program"),
            (block("", "int main() {}"), "no program"),
            (block("rust", "let x = 1;", "given: "), "no program"),
            (block("text", "umsh_close(context);"), "marked as text"),
            (block("sh", "echo 'unclosed"), "cannot parse"),
            (made_up("Words.\n\n    umsh_close(context);\n"), "outside a fence"),
            (made_up("~~~c\nint x;\n~~~\n"), "outside a fence"),
            (made_up("```c\nint x;\n"), "outside a fence"),
        ]:
            self.catches(checks.unchecked_code(page), words)

    def test_excerpts_are_verbatim(self):
        built = Path(ARGUMENTS[0]).read_text(encoding="utf-8") if ARGUMENTS else None
        self.holds_for_every_page(lambda page: checks.stale_excerpts(page, built))

        def check(code, source="doc/examples/inspect.c", built=None):
            return list(checks.stale_excerpts(block("c", code, f"from: {source}"), built))

        self.assertEqual(check("umsh_memory *memory;\n// ...\numsh_close(context);"), [])
        self.catches(check("umsh_memory *memory;\numsh_close(context);"), "lacks these lines")
        self.catches(check("umsh_close(context);\n// ...\numsh_memory *memory;"), "lacks these lines")
        self.catches(check("umsh_close(context)"), "lacks these lines")
        self.catches(check("umsh_close(context);", built=""), "does not compile")
        self.catches(check("# libumsh", "README.md"), "no source file")

    def test_links_and_paths_exist(self):
        self.holds_for_every_page(checks.broken_links)
        self.catches(checks.broken_links(made_up("[a](absent.md)")), "no such file")
        self.catches(checks.broken_links(made_up("[a](bindings.md#absent)")), "no such heading")
        self.catches(checks.broken_links(made_up("`umsh/absent.h`")), "no such file")

    def test_names_exist(self):
        self.holds_for_every_page(lambda page: checks.unknown_names(page.text))
        for name in [
            "umsh_absent",
            "UMSH_ABSENT_*",
            "umsh::NotThere",
            "`absent_field`",
            "`umsh_bind_options.log`",
        ]:
            self.assertTrue(list(checks.unknown_names(name)), name)

    def test_names_in_the_headers_comments_exist(self):
        for header in [*ROOT.glob("include/umsh/**/*.h"), *ROOT.glob("cxx/umsh/**/*.hpp")]:
            self.assertEqual(list(checks.unknown_names(header.read_text(encoding="utf-8"))), [], header)

    def test_the_readme_and_the_index_list_every_page(self):
        for table in [ROOT / "README.md", ROOT / "doc/README.md"]:
            linked = {
                (table.parent / link[2]).resolve()
                for link in checks.LINK.findall(table.read_text(encoding="utf-8"))
            }
            self.assertEqual(set(MANUAL) - linked - {table}, set(), table)

    def test_the_trails_lead_where_they_say(self):
        trails = (ROOT / "doc/contributing.md").read_text(encoding="utf-8")
        steps = re.findall(r"\| `([\w:]+)` \| `([\w/.-]+)`", trails)
        self.assertTrue(steps)
        for function, name in steps:
            source = (ROOT / re.sub("^umsh/", "include/umsh/", name)).read_text(encoding="utf-8")
            self.assertTrue(re.search(rf"^\S.*\b{function}\(", source, re.M), f"{name} lacks {function}")

    def test_the_readme_quotes_the_benchmarks(self):
        rows = re.findall(
            r"^\|.*\| ([\d.,]+) \S+ \|.*\| ([\d.]+) \|$",
            (ROOT / "README.md").read_text(encoding="utf-8"),
            re.M,
        )
        measured = re.findall(r"\d+(?:[.,]\d+)*", (ROOT / "doc/benchmarks.md").read_text(encoding="utf-8"))
        self.assertTrue(rows)
        self.assertEqual({figure for row in rows for figure in row} - set(measured), set())


class Code(Case):
    def setUp(self):
        self.toolchain = checks.Toolchain(*map(shlex.split, ARGUMENTS[:2]), Path(ARGUMENTS[2]).resolve())

    def test_statements_compile(self):
        self.assertEqual("".join(checks.broken_statements(PAGES, self.toolchain)), "")
        wrong = block("c", "umsh_close(memory);", "given: umsh_memory *memory")
        self.catches(checks.broken_statements([wrong], self.toolchain), "made-up.md:3")

    def test_programs_run(self):
        self.assertTrue(any(checks.is_program(fence) for page in PAGES for _, fence in page.blocks()))
        self.holds_for_every_page(lambda page: checks.failing_programs(page, self.toolchain))
        for page, words in [
            (block("c", "int main(void) { return absent; }"), "absent"),
            (block("c", "int main(void) { return 3; }"), "ended with 3"),
            (block("c", "int main(void) { return 0; }", "prints: 42"), "printed ''"),
        ]:
            self.catches(checks.failing_programs(page, self.toolchain), words)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:2])
