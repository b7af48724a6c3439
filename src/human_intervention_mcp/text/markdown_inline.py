"""Inline parser rules that keep addresses, paths, globs and bold text as a model meant them.

A rule gets `silent` when the parser only looks ahead for the end of a link's label.
"""

import re
import unicodedata

from markdown_it.rules_inline import StateInline, emphasis

_SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE | re.ASCII)
_URL_STOPS = '<>"`\\'
_SENTENCE_MARKS = ".,:;!?*'"
_OPENERS = {")": "(", "]": "[", "}": "{"}

_PATH_ROOT = re.compile(r"(?:\b[A-Za-z]:|%\w+%|\$env:\w+|(?<!\S)(?:\.\.?|~))\Z")
_UNESCAPED_BACKSLASH = re.compile(r"[^\s`*\[\]]{0,80}?(?<!\\)\\[^\W_]")
_SERVER = re.compile(r"(?<![\w:\\])\\\\[\w.?$-]+\\(?!\\)")
_PATH_PART = r'\\(?:\*(?!\*))?[^\s\\*`<>|"\[\]]*'
_PATH = re.compile(rf"(?:{_PATH_PART}(?:(?: [\w()]+){{1,3}}(?=\\))?)+")
_UNDERSCORED_NAME = re.compile(
    r"""
      __[a-z]{1,40}__(?=\.\w|[(/])                    # __init__.py
    | (?<=\w\.)__[a-z]{1,40}__                        # cart.__dict__
    | __(?:init|main|name|pycache|tests|mocks)__
    | (?<=\*)(?<!\*\*)_(?=[^\W_])(?![^\s*]{1,80}_\*)  # *_test.go, but not *_both_*
    """,
    re.VERBOSE,
)
_UNDERSCORES = re.compile(r"_+")
_FILE_LINK = re.compile(r"(!?)\[([^\[\]\n]*+)\]\(((?>(?:[^()\n]|\([^()\n]*+\)){1,500}))\)")

# Each is matched at the start of a run of stars that belongs to a glob, a pattern or a product.
_CANNOT_OPEN = re.compile(
    r"""
      (?<=[\w)\]/.:=@-])(?<!\w\*/)(?<!\W_)(?<!^_)\*(?!\*)  # a*b, src/*, t.*, but not *a*/*b*
    | \*(?:[/,;:)\]}]|\.(?!\.))                            # *.py, */5, count(*)
    | \*_(?![^\s*]{1,80}_\*)                               # *_test.go
    | (?<=(["']))\*\*?\1                                   # "*"
    | (?<=/)\*\*(?![^\s/.,;:)"'])                          # src/**
    | (?<=[\w)])\*\*[\d(-]                                 # 2**8
    | \*\*/(?![^*]{0,200}[^\s*/,"'(]\*\*(?!/))             # **/dist, but not **/health**
    """,
    re.VERBOSE | re.ASCII,
)
_CANNOT_CLOSE = re.compile(
    r"""
      (?<=[/,=(\[{-])\*(?!\*)    # build/*, count(*)
    | \*(?:\d|\.[a-z{*])         # 2*3, test*.py
    | (?<=(["']))\*\*?\1         # "*"
    | (?<=[/,"'(])\*\*/          # src/**/a
    | (?<=\d)\*\*\d              # 2**8
    """,
    re.VERBOSE | re.ASCII,
)


def bare_url(state: StateInline, silent: bool) -> bool:
    """Link a web address, character for character.

    linkify-it is not used, since it ends an address early at characters that tokens can hold.
    """
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    scheme = _SCHEME.search(state.src, max(0, state.pos - 5), state.pos)
    if not scheme or not state.pending.endswith(scheme[0]):
        return False
    start = scheme.start()
    marks = _SENTENCE_MARKS
    if state.src.endswith(("_", "~"), 0, start):  # the address is wrapped in emphasis
        marks += state.src[start - 1]
    written = state.src[start : _url_end(state.src, start, state.posMax)].rstrip(marks)
    url = written.replace("\\_", "_")
    if not url.partition("://")[2]:
        return False
    state.pending = state.pending.removesuffix(scheme[0])
    link = state.push("link_open", "a", 1)
    link.attrs["href"] = url if url.isascii() else state.md.normalizeLink(url)
    state.push("text", "", 0).content = url
    link.info = state.push("link_close", "a", -1).info = "auto"
    state.pos = start + len(written)
    return True


def _url_end(source: str, start: int, limit: int) -> int:
    unclosed = dict.fromkeys(_OPENERS.values(), 0)
    for index in range(start, limit):
        character = source[index]
        if character in unclosed:
            unclosed[character] += 1
        elif character in _OPENERS:
            if not unclosed[_OPENERS[character]]:
                return index
            unclosed[_OPENERS[character]] -= 1
        elif source.startswith("\\_", index):
            continue
        elif source.startswith("**", index) or not _fits_in_url(character):
            return index
    return limit


def _fits_in_url(character: str) -> bool:
    if character.isascii():
        return "!" <= character <= "~" and character not in _URL_STOPS
    return unicodedata.category(character)[0] in "LMN"


def file_link(state: StateInline, silent: bool) -> bool:
    """Show a link that a browser cannot follow as its label, and then its target."""
    found = _FILE_LINK.match(state.src, state.pos, state.posMax)
    if silent or not found:
        return False
    is_image, label, target = found.groups()
    is_call = re.fullmatch(r"[\w\])]", state.src[state.pos - 1 : state.pos], re.ASCII)
    if is_call or not re.search(r"[/\\#]|\.\w", target):
        return False
    target = target.removeprefix("<").removesuffix(">")
    label = label.replace("`", "")
    if is_image:
        label = f"Image: {label}".strip()
    has_label = label not in ("", target)
    if has_label:
        state.push("text", "", 0).content = f"{label} ("
    state.push("code_inline", "code", 0).content = target
    if has_label:
        state.push("text", "", 0).content = ")"
    state.pos = found.end()
    return True


def windows_path(state: StateInline, silent: bool) -> bool:
    """Keep a path's backslashes, which Markdown would take for escapes."""
    source, start = state.src, state.pos
    if silent or source[start] != "\\":
        return False
    if source.startswith("\\\\", start):  # a server's name, or else a path that was escaped
        return bool(_SERVER.match(source, start)) and _keep(state, _PATH)
    has_root = _PATH_ROOT.search(source, max(0, start - 30), start)
    return bool(has_root or _UNESCAPED_BACKSLASH.match(source, start)) and _keep(state, _PATH)


def underscored_name(state: StateInline, silent: bool) -> bool:
    """Keep the underscores of `__init__.py` and `src/_old_/`."""
    if silent or state.src[state.pos] != "_":
        return False
    if state.src.endswith("/", 0, state.pos):
        return _keep(state, _UNDERSCORES)
    return _keep(state, _UNDERSCORED_NAME)


def _keep(state: StateInline, pattern: re.Pattern[str]) -> bool:
    found = pattern.match(state.src, state.pos, state.posMax)
    if found:
        state.push("text", "", 0).content = found[0]
        state.pos = found.end()
    return bool(found)


def stars(state: StateInline, silent: bool) -> bool:
    """Read a run of stars, and decide whether it can start or end emphasis.

    In doubt it cannot: a star too many is untidy, but a lost one changes what a glob means.
    """
    start = state.pos
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    if state.pos - start > 1:
        _allow_unspaced_bold(state, start)
    can_open = not _CANNOT_OPEN.match(state.src, start)
    can_close = not _CANNOT_CLOSE.match(state.src, start)
    for delimiter in state.delimiters[start - state.pos :]:
        delimiter.open = delimiter.open and can_open
        delimiter.close = delimiter.close and can_close
    return True


def _allow_unspaced_bold(state: StateInline, start: int) -> None:
    """Let bold text start or end with punctuation where no space is beside it, as in Chinese."""
    before = state.src[start - 1 : start] or " "
    after = state.src[state.pos : state.pos + 1] or " "
    for delimiter in state.delimiters[start - state.pos :]:
        if _is_punctuation(after) and _is_wide(before + after) and not before.isspace():
            delimiter.open = True
        if _is_punctuation(before) and (before == ":" or _is_wide(before + after)):
            delimiter.close = True


def _is_punctuation(character: str) -> bool:
    return not character.isalnum() and not character.isspace()


def _is_wide(characters: str) -> bool:
    return any(unicodedata.east_asian_width(character) in "WF" for character in characters)
