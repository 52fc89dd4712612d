"""Lists the public API into the folder given. `scripts/check-api` builds what this reads."""

import ast
import html
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
# The others follow from the compiler's version as much as from our code.
PROMISED_AUTO_TRAITS = re.compile(r" (Send|Sync) for")


def without_tags(markup: str) -> str:
    return re.sub(r"<summary.*?</summary>|<[^>]*>", "", markup.replace('<div class="where">', " "))


def text_of(markup: str) -> str:
    line = " ".join(html.unescape(without_tags(markup)).split())
    return line.replace("( ", "(").replace(", )", ")").replace(", }", " }")


def section(page: str, name: str) -> str:
    return page.partition(f'<h2 id="{name}"')[2].partition('class="section-header"')[2]


def headers(page: str, name: str, levels: str) -> list[str]:
    """The impls (level 3) and their members (level 4) under one heading of a rustdoc page."""
    markup = re.split(r'<h2 id="[^"]*" class="section-header"', section(page, name))[0]
    found = re.findall(rf'<h[{levels}] class="code-header">(.*?)</h[34]>', markup, re.S)
    return [text_of(header) for header in found]


def rust_item(page: str) -> Iterator[str]:
    declaration = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.S)
    if declaration:
        # Each variant or method starts a line, at the first level of indentation.
        yield from map(text_of, re.split(r"\n(?= {4}[^ })]|})", without_tags(declaration[1])))
        yield from headers(page, "implementations", "34")
        traits = headers(page, "trait-implementations", "3")
        yield from (header for header in traits if "StructuralPartialEq" not in header)
        yield from headers(page, "foreign-impls", "3")
        automatic = headers(page, "synthetic-implementations", "3")
        yield from filter(PROMISED_AUTO_TRAITS.search, automatic)


def rust() -> Iterator[str]:
    pages = ROOT / "target/doc"
    for crate in ["prismfft", "prismfft_mpi"]:
        for path in sorted((pages / crate).rglob("*.html")):
            page, modules = path.read_text(), path.relative_to(pages).parts[:-1]
            exports = re.findall(r'id="reexport\.[^"]*"><code>(.*?)</code>', page)
            name = [] if exports else path.stem.split(".")[1:]
            if lines := [*map(text_of, exports), *rust_item(page)]:
                yield "::".join([*modules, *name])
                yield from (f"    {line}" for line in lines)


def python_definitions(body: list[ast.stmt], prefix: str, public: list[str]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.name in public:
            returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            yield f"{prefix}{node.name}({ast.unparse(node.args)}){returns}"
        elif isinstance(node, ast.ClassDef) and node.name in public:
            names = list(map(ast.unparse, node.bases))
            yield f"class {prefix}{node.name}({', '.join(names)})"
            bases = [own for own in body if isinstance(own, ast.ClassDef) and own.name in names]
            members = [member for own in [node, *bases] for member in own.body]
            methods = [member.name for member in members if isinstance(member, ast.FunctionDef)]
            public_methods = [name for name in methods if not name.startswith("_")]
            yield from python_definitions(members, f"{prefix}{node.name}.", public_methods)


def python() -> Iterator[str]:
    package = ROOT / "crates/prismfft-python/python/prismfft"

    def body_of(paths: Iterable[Path]) -> list[ast.stmt]:
        return [node for path in sorted(paths) for node in ast.parse(path.read_text()).body]

    for name, index, sources in [
        ("prismfft", "__init__.py", ["_*.py*"]),
        ("prismfft.fft", "fft.py", ["fft.py", "_frequencies.py"]),
        ("prismfft.signal", "signal/__init__.py", ["signal/*.py"]),
    ]:
        lines = map(ast.unparse, body_of([package / index]))
        exported = re.findall(
            r"'(\w+)'", next(line for line in lines if line.startswith("__all__"))
        )
        yield f"{name}: {', '.join(exported)}"
        body = body_of(path for pattern in sources for path in package.glob(pattern))
        yield from python_definitions(body, f"{name}.", exported)


def command_line(*words: str) -> Iterator[str]:
    command = [str(ROOT / "target/debug/prismfft"), *words, "-h"]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    yield from re.findall(r"^Usage: (.*)", text, re.M)
    arguments = re.findall(r"^ {2,6}([-<\[]\S*(?: \S+)*)((?:.*)(?:\n {8}.*)*)", text, re.M)
    for argument, meaning in arguments:
        values = re.findall(r"\[(?:default|possible values): [^\]]*\]", meaning)
        yield " ".join(["   ", argument, *values])
    subcommands = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for subcommand in re.findall(r"^  (?!help)(\w+)", subcommands, re.M):
        yield from command_line(*words, subcommand)


if __name__ == "__main__":
    for name, lines in [("rust", rust()), ("python", python()), ("command-line", command_line())]:
        Path(sys.argv[1], f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
