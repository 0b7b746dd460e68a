"""The library's messages, with what they say of Python put as a shell user would type it."""

import ast
import re
import shlex
from collections.abc import Collection

#: Advice that no flag stands for, and what is said instead.
IN_SHELL_TERMS = {
    "; count() and stream() need no room for the sets": (
        "; `fimcore count` needs no room for the sets, nor does unsorted output to a file or a pipe"
    ),
    " To mine a file on disk, give memory_limit to read() as well.": "",
    'read(path, layout="long", memory_limit=...) or ': "",
    "a saved or pickled result": "a saved result",
    "Call evaluate(data) on the rules first.": (
        "Save the rules with it, by `fimcore rules --measures improvement`."
    ),
    "To read transactions, use read().": "To read transactions, use `fimcore mine`.",
    "written by save()": "saved by fimcore",
    'a pair such as ("width", 5), or a list of rising edges': (
        "a method and a number such as width:5, or rising edges such as 18,40,65"
    ),
    "set max_size, antecedent or consequent": "set max_size, antecedent= or consequent=",
}

_TEXT = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_SCALAR = rf"(?:{_TEXT}|True|False|-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
_VALUE = rf"(?:{_SCALAR}|[\[(]{_SCALAR}(?:, {_SCALAR})*,?[\])])"
_OR = r"(?:, | or )"
# Quotations are matched only to be passed over, since they hold the user's data.
_QUOTATION_OR_OPTION = re.compile(
    rf"""(?<!\w){_TEXT}
    | (?<![\w/\\.'"-]) `? (?P<name>[a-z_]+)
      (?: (?P<equals>=) (?:(?P<values>(?-x:{_VALUE}(?:{_OR}{_TEXT})*)) | \.\.\.)?
        | \b(?![/\\]|\.\w) ) `?""",
    re.VERBOSE,
)
_SEPARATOR_NAMES = {"\t": "tab", " ": "space"}


def for_shell(message: str, flags: Collection[str]) -> str:
    """`message` on one line, with the options that are among `flags` spelt as those."""

    def respell(match: re.Match[str]) -> str:
        name = match["name"] or ""
        flag = "--" + name.replace("_", "-")
        # A plain word such as "kind" is an option only with a value, or opening the message.
        is_option = match["equals"] or "_" in name or match.start() == 0
        if flag not in flags or not is_option:
            return match[0]
        if not match["values"]:
            return flag
        # Each alternative gets the flag: layout="long" or "table".
        return re.sub(_VALUE, lambda value: _typed(flag, value[0]), match["values"])

    for python, shell in IN_SHELL_TERMS.items():
        message = message.replace(python, shell)
    return _QUOTATION_OR_OPTION.sub(respell, " ".join(message.splitlines()))


def _typed(flag: str, literal: str) -> str:
    try:
        value = ast.literal_eval(literal)
    except (SyntaxError, ValueError):  # part of a file's name
        return f"{flag} {literal}"
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    texts = list(map(str, value if isinstance(value, list | tuple) else [value]))
    if flag in ("--columns", "--names"):
        texts = [",".join(texts)]
    elif flag == "--bins":
        texts = [":".join(texts) if isinstance(value, tuple) else ",".join(texts)]
    elif flag == "--sep":
        texts = [_SEPARATOR_NAMES.get(text, text) for text in texts]
    return " ".join(f"{flag} {_quoted(text)}" for text in texts)


def _quoted(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        return "$'" + re.sub(r"[\x00-\x1f'\\]", lambda mark: f"\\x{ord(mark[0]):02x}", text) + "'"
    quoted = shlex.quote(text)
    # Bare, a last point or comma would be taken for the sentence's own.
    return f"'{text}'" if quoted.endswith((".", ",")) else quoted
