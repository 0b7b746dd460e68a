"""The command line: in this process where possible, and in its own for pipes and signals."""

import ast
import csv
import gzip
import inspect
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import fimcore
from fimcore.cli import main
from fimcore.cli.messages import IN_SHELL_TERMS, for_shell
from fimcore.options import Options
from limits import posix_only

COMMAND = [sys.executable, "-m", "fimcore"]
T0 = "a b\na b\na c\nb\n"
T0_SETS = ["a (3)", "a b (2)", "a c (1)", "b (3)", "c (1)"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t0.txt").write_text(T0)
    Path("wide.dat").write_text(" ".join(map(str, range(40))))


def run(line, input=None):
    return CliRunner().invoke(main, shlex.split(line), input=input, catch_exceptions=False)


def lines(line, input=None):
    result = run(line, input)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout.splitlines()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--min-count 1", T0_SETS),
        ("-s 50%", ["a (3)", "a b (2)", "b (3)"]),
        ("-s 0.75 --threads 1 --memory-limit 1GB --timeout 60 --no-progress", ["a (3)", "b (3)"]),
        ("-c 1 --kind maximal", ["a b (2)", "a c (1)"]),
        ("-c 1 --min-size 2 --include b", ["a b (2)"]),
        ("-c 1 --exclude b,c", ["a (3)"]),
        ("--top-k 2", ["a (3)", "b (3)"]),
        ("-c 9", []),
    ],
)
def test_a_pipe_gets_fimi_lines_and_count_their_number(options, expected):
    found = [line.split() for line in lines(f"mine t0.txt {options}")]
    assert sorted(" ".join([*sorted(items), count]) for *items, count in found) == expected
    assert lines(f"count t0.txt {options}") == [str(len(expected))]


def test_sorting_and_limits():
    assert lines("mine t0.txt -c 1 --sort items") == T0_SETS
    assert lines("mine t0.txt -c 1 --limit 3") == ["a (3)", "b (3)", "a b (2)"]
    assert lines("mine t0.txt -c 1 --sort size,count --descending -n 1") == ["a b (2)"]
    assert lines("mine t0.txt -c 1 --ascending -n 1") == ["c (1)"]


def test_standard_input_and_integer_items():
    assert lines("mine - -c 1 --include 2 --max-size 1", "1 2\n2 3\n") == ["2 (2)"]


@pytest.mark.parametrize("min_count", [1, 9])
def test_each_format_holds_what_python_finds(min_count):
    sets = fimcore.mine("t0.txt", min_count=min_count)
    for name in ("sets.csv", "sets.jsonl.gz", "sets.parquet"):
        assert lines(f"mine t0.txt -c {min_count} -o {name}") == []
    with open("sets.csv") as file:
        rows = csv.DictReader(file)
        assert {frozenset(json.loads(r["items"])): int(r["count"]) for r in rows} == sets.to_dict()
        assert rows.fieldnames == list(sets.columns)
    with gzip.open("sets.jsonl.gz") as file:
        assert {frozenset(r["items"]): r["count"] for r in map(json.loads, file)} == sets.to_dict()
    loaded = fimcore.load("sets.parquet")
    assert (loaded.to_dict(), loaded.origin) == (sets.to_dict(), sets.origin)


def test_a_result_of_many_batches_is_saved_whole():
    lines("mine wide.dat -c 1 --max-size 5 -o sets.parquet")
    assert len(fimcore.load("sets.parquet")) == 760_098


def test_show_selects_from_a_saved_result():
    lines("mine t0.txt -c 1 -o sets.parquet")
    assert lines("show sets.parquet --any-of b --any-of c --max-size 1 --sort count") == [
        "b (3)",
        "c (1)",
    ]


def test_count_formats():
    assert lines("count wide.dat -c 1") == [str(2**40 - 1)]
    assert lines("count t0.txt -c 2 --spectrum") == ["1 3 2", "2 2 1"]
    assert lines("count t0.txt -c 2 -f csv") == ["size,count,how_many", "1,3,2", "2,2,1"]
    assert lines("count t0.txt -c 2 -f table") == [
        "3 itemsets in at least 2 of 4 transactions",
        "size  itemsets",
        "   1         2",
        "   2         1",
    ]


def test_profile():
    assert lines("profile t0.txt") == [
        "Itemsets by support in 4 transactions",
        "support  count  itemsets    memory",
        "   100%      4         0   0 bytes",
        "    70%      3         2  34 bytes",
        "    50%      2         3  52 bytes",
        "    20%      1         5  87 bytes",
    ]
    assert lines("profile t0.txt -c 2 --include b -f csv")[-1] == "0.5,2,2,35,true"
    lines("profile t0.txt -o profile.parquet")
    assert lines("show profile.parquet -f table") == lines("profile t0.txt")


def test_generate_writes_what_python_generates():
    lines("generate 50 -T 5 -N 20 --seed 3 -o baskets.dat.gz")
    expected = fimcore.generate(50, mean_size=5, n_items=20, seed=3)
    found = fimcore.mine("baskets.dat.gz", min_count=3)
    assert found.to_dict() == fimcore.mine(expected, min_count=3).to_dict() != {}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mine t0.txt", "Give a threshold"),
        ("mine t0.txt -s 2", "--min-count"),
        ("mine t0.txt -c 0", "--min-count must be"),
        ("mine t0.txt -c x", "not a valid integer"),
        ("mine t0.txt --min-cuont 1", "--min-count"),
        ("mine t0.txt -c 1 --kind closd", "'closed'"),
        ("mine t0.txt -c 1 --include aa", "Did you mean 'a'"),
        ("mine t0.txt -c 1 --include [1,2)", "Unknown item '[1,2)'"),
        ("mine t0.txt -c 1 --sort cuont", "'count'"),
        ("mine min_count.txt -c 1", "min_count.txt"),
        ("mine t0.txt -c 1 -o t0.txt", "is the input"),
        ("mine t0.txt -c 1 -o no/sets.txt", "Cannot write"),
        ("mine t0.txt -c 1 -o sets.xlsx", ".xlsx"),
        ("mine wide.dat -c 1 --sort count -o t0.txt", "--kind closed; `fimcore count` needs"),
        ("show t0.txt", "Only results that were saved as Parquet can be loaded"),
        ("mine t0.txt -c 1 --layout long --id 0 --item 7", "Unknown column"),
        ("mine t0.txt -c 1 --positive", "--positive goes with --layout onehot, not --layout bask"),
        ("rules t0.txt -c 1 -p 0.5 --max-consequent-size all", '"any"'),
        ("rules t0.txt -c 1 -p 0.5 --correction holme", "'holm'"),
        ("generate 5 -o baskets.csv", "FIMI text"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(line, message):
    result = run(line)
    assert result.exit_code != 0
    assert result.stdout == ""
    [error] = result.stderr.splitlines()
    assert message in error
    assert sorted(os.listdir()) == ["t0.txt", "wide.dat"]
    assert Path("t0.txt").read_text() == T0


@pytest.mark.parametrize("name", main.commands)
def test_help_shows_examples_that_parse(name):
    examples = re.findall(rf"^ +fimcore {name} (.*)", "\n".join(lines(f"{name} --help")), re.M)
    assert examples
    for example in examples:
        main.commands[name].make_context(name, shlex.split(example))


@posix_only
def test_a_terminal_gets_a_table():
    terminal, its_end = os.openpty()
    subprocess.run([*COMMAND, "mine", "t0.txt", "-c", "3"], stdout=its_end, check=True)
    shown = os.read(terminal, 1000).decode()
    os.close(terminal)
    os.close(its_end)
    assert shown.splitlines()[:2] == [
        "2 itemsets in at least 3 of 4 transactions",
        "items  size  count  support",
    ]


@posix_only
@pytest.mark.parametrize("format", ["fimi", "csv"])
def test_a_closed_pipe_ends_quietly(format):
    command = [*COMMAND, "mine", "wide.dat", "-c", "1", "-f", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_the_old_file(number):
    command = [*COMMAND, "count", "-", "-c", "1", "-o", "t0.txt"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(os.listdir()) == 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert sorted(os.listdir()) == ["t0.txt", "wide.dat"]
    assert Path("t0.txt").read_text() == T0


@posix_only
def test_standard_output_by_name_is_appended_to():
    with open("log", "a") as log:
        print("earlier", file=log, flush=True)
        command = [*COMMAND, "count", "t0.txt", "-c", "1", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=log, check=True)
    assert Path("log").read_text() == "earlier\n5\n"


def test_every_option_of_read_and_mine_is_a_flag():
    names = {*inspect.signature(fimcore.read).parameters, *Options.__annotations__}
    flags = {option.name for option in main.commands["mine"].params}
    assert names - flags - {"limits"} == {"path", "weights"}


def test_every_option_of_rules_is_a_flag():
    functions = (fimcore.rules, fimcore.Rules.significant)
    names = {name for function in functions for name in inspect.signature(function).parameters}
    flags = {option.name for option in main.commands["rules"].params}
    assert names - flags - {"self", "data", "options", "limits"} == {"holdout"}


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x,o,p\nz,1,a\nz,2,a\n", "--layout long --id 1 --item 2", "a"),
        ("o,p\n1,a\n2,a\n", "--layout long --id 0 --item 1", "a"),
        ("0,1\n1,1\n", "--layout long --id 0 --item 1 --no-header", "1"),
        ("u,v,w\n1,1,1\n1,0,1\n", "--layout onehot --columns 0,v", "u"),
        ("u,v\nx,1\ny,2\n", "--layout table --bins 1=5,", "v=(-inf,5)"),
        ("u,0\nx,a\nx,a\n", "--layout table --columns 0 --header", "0=a"),
        ("1,0,n\na,p,5\na,q,6\n", "--layout long --id 0 --item 1", "a"),
        ("2019,2020\n1,7\n2,7\n", "--layout long --id 2019 --item 2020", "7"),
        ("u,01\nx,a\nx,a\n", "--layout table --columns 01", "01=a"),
    ],
)
def test_a_column_is_given_by_name_or_else_by_position(content, options, expected):
    [found] = lines(f"mine - -c 2 -f jsonl {options}", content)
    assert list(map(str, json.loads(found)["items"])) == [expected]


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        ("pass missing=['about 775.16'].", "pass --missing 'about 775.16'."),
        ("missing=['a', 'n.a.']", "--missing a --missing 'n.a.'"),
        ("missing=['a\\nb']", "--missing $'a\\x0ab'"),
        ("sep=';' or sep='\\t' or sep=' '.", "--sep ';' or --sep tab or --sep space."),
        ('decimal="," or decimal=".".', "--decimal ',' or --decimal '.'."),
        ('layout="long", "onehot" or "table"', "--layout long, --layout onehot or --layout table"),
        ('encoding="utf-16".', "--encoding utf-16."),
        ("header=True or header=False.", "--header or --no-header."),
        ("skip_rows=2, or skip_rows= (0 if", "--skip-rows 2, or --skip-rows (0 if"),
        ('min_count=2 or min_support="2%".', "--min-count 2 or --min-support 2%."),
        ("(sep=), memory_limit or id=.", "(--sep), --memory-limit or --id."),
        ("columns=['a b', 'c'], bins=('width', 5)", "--columns 'a b,c', --bins width:5"),
        ("the file's 'my min_count' in a/top_k.txt", "the file's 'my min_count' in a/top_k.txt"),
    ],
)
def test_options_in_messages_are_spelt_for_a_shell(python, shell):
    assert for_shell(python, flags_of("mine")) == shell


def flags_of(command):
    return {flag for option in main.commands[command].params for flag in option.opts}


def test_no_message_leaves_an_option_as_python_spells_it():
    """And advice that is reworded for a shell is still given in those words."""
    flags, texts = flags_of("mine") | flags_of("rules"), []
    for path in Path(fimcore.__file__).parent.rglob("*.py"):
        if path.parent.name != "cli":
            nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            constants = (node for node in nodes if isinstance(node, ast.Constant))
            texts += [str(node.value) for node in constants if node not in docstrings]
    assert [old for old in IN_SHELL_TERMS if not any(old in text for text in texts)] == []
    names = "|".join(flag[2:].replace("-", "_") for flag in flags if flag.startswith("--"))
    unpastable = re.compile(rf"""\b({names})=|--[\w-]+ ["\[]""")
    assert [text for text in texts if unpastable.search(for_shell(text, flags))] == []


@pytest.mark.parametrize("word", ["about 775.16", "it's $5", "-x", "n.a.", "a\\b", "min_count=3"])
def test_a_hint_can_be_pasted(word):
    Path("t.csv").write_text("\n".join(["u,v", *(f"{n},x" for n in range(20)), f"{word},x"]))
    command = "count t.csv --layout table -c 2"
    hint = re.search(r"pass (--missing .*)\.$", run(command).stderr)[1]
    assert shlex.split(hint) == ["--missing", word]
    assert int(*lines(f"{command} {hint}")) > 1


def test_consequents_of_any_size():
    found = lines("rules - -c 1 -p 1 --max-consequent-size any", "a b c d\n")
    assert len(found) == 3**4 - 2 * 2**4 + 1


@pytest.mark.parametrize(
    "test", [{"correction": "none"}, {"against": "general"}, {"correction": "holm", "alpha": 0.01}]
)
def test_the_options_of_significance(test):
    path = Path(__file__).parent.parent / "examples" / "baskets.txt"
    rules = fimcore.rules(path, min_count=5, min_confidence=0.5)
    flags = " ".join(f"--{name} {value}" for name, value in test.items())
    found = lines(f"rules - -c 5 -p 0.5 {flags}", path.read_text())
    assert len(found) == len(rules.significant(**test)) != len(rules.significant())


def test_show_says_how_to_get_a_measure_that_needs_the_data():
    lines("rules t0.txt -c 1 -p 0.5 -o rules.parquet")
    error = run("show rules.parquet --sort improvement").stderr
    assert "`fimcore rules --measures improvement`" in error
    lines("rules t0.txt -c 1 -p 0.5 -o rules.parquet --measures improvement")
    assert lines("show rules.parquet --sort improvement")[0].startswith("c -> a")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("n;x\n1;a b\n2;A B\n1;-\n", "--layout long --id N --item x --fold-case --missing -", 1),
        ("d,n,x\n1,1,a\n2,1,a\n", "--layout long --id d --id n --item x", 1),
        ("a,b,c\n2,1,1\n3,1,1\n", "--layout onehot --positive --columns a,b", 3),
        ("1,x\n2,y\n9,z\n", "--layout table --no-header --names u,v --bins u=5,", 1),
        ("u\n1\n2\n8\n9\n", "--layout table --bins width:2", 2),
        ("a|b\na|b\n", "--sep | --encoding latin-1", 3),
    ],
)
def test_reader_options(content, options, expected):
    assert lines(f"count - -c 2 {options}", content) == [str(expected)]


def test_a_message_names_the_flag_that_turns_an_option_off():
    assert "or --no-header if" in run("mine - -c 1", "order,item\n" + "1,tea\n" * 20).stderr


def test_messages_about_the_data_go_to_standard_error():
    result = run("mine - -c 2 --verbose", "a B\na b\n")
    assert result.stdout == "a (2)\n"
    assert "Transactions: 2 rows" in result.stderr
    assert "Pass --fold-case to merge" in result.stderr


def test_a_table_is_read_and_written_without_importing_pandas(tmp_path):
    (tmp_path / "lines.csv").write_text("order,item\n1,tea\n")
    arguments = ["mine", tmp_path / "lines.csv", "--layout=long", "-c1", "-fjsonl"]
    command = [sys.executable, "-X", "importtime", "-m", "fimcore", *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert '"items":["tea"]' in finished.stdout
    assert "pyarrow.lib" in finished.stderr
    assert "pandas.core" not in finished.stderr


def test_rules_are_chosen_and_shown_by_lift(tmp_path):
    def lines(*arguments):
        return CliRunner().invoke(main, arguments, input="a b\na b\na c\nb\n").stdout.splitlines()

    saved, search = str(tmp_path / "rules.parquet"), ("rules", "-", "-c1", "-p0.5")
    lines(*search, "-o", saved)
    best = lines(*search, "--min-lift=1")
    assert [line[:6] for line in best] == ["c -> a"]
    assert lines("show", saved, "--min-lift=1") == lines("show", saved, "--limit=1") == best


@pytest.mark.parametrize(
    "command", ["mine -f csv", "mine -k 200000", "mine --sort size", "rules -p 0.5 --max-size 6"]
)
def test_one_thread_also_writes_alone(command, monkeypatch):
    Path("long.dat").write_text(" ".join(map(str, range(17))))
    monkeypatch.setattr("fimcore.machine.usable_cores", lambda: 4)
    monkeypatch.setattr("_thread.start_new_thread", lambda *_: pytest.fail("a thread was started"))
    assert len(lines(f"{command} long.dat -c 1 --threads 1")) > 100_000
