import openpyxl
import pandas as pd
import pytest

POOL = "id,size,colour,answer,price\n" + "".join(
    f"k{row},{row},{'=red' if row % 2 else 'blue'},x,{'' if row > 2 else 2 * row}\n" for row in range(10)
)
HISTORY = "date,a--b,b--c,a--c\n2026-03-01,1,1,9\n2026-03-02,1,2,9\n"


@pytest.fixture
def pool(command, write, tmp_path):
    command("order", "start", tmp_path / "pool.run", write(POOL), "--target", "price", "--key-column", "id")
    return tmp_path / "pool.run"


@pytest.fixture
def routes(command, write, tmp_path):
    flags = ["--problem", "path", "--from", "a", "--to", "c", "--history", write(HISTORY, "history.csv")]
    command("decide", "start", tmp_path / "routes.run", *flags)
    return tmp_path / "routes.run"


def test_a_daily_job_is_safe_to_retry(command, write, routes):
    first, again = (command("ask", routes, "--key", "2026-03-03")["proposals"] for _ in range(2))
    assert first == again
    assert first[0]["items"] == {"a--b": 1, "b--c": 1}
    tell = ["tell", routes, "--key", "2026-03-03", "--costs"]
    assert [command(*tell, write("a--b,b--c,a--c\n1,2,9\n"))["stored"] for _ in range(2)] == [1, 0]
    other = write("a--b,b--c,a--c\n5,2,9\n")
    assert "--correct" in command(*tell, other, status=2)["message"]
    command(*tell, other, "--correct")
    assert [command("status", routes)[key] for key in ("told", "pending", "realized")] == [1, [], 7]


@pytest.mark.parametrize(
    "text",
    [
        "a--c,b--a,b--c\n9,1,2\n",
        "date,a--b,b--c,a--c\n2026-03-03,1,2,9\n",
        "item,cost\nb--c,2\na--b,1\na--c,9\n",
        "Source;Target;Cost\nb;a;1\nb;c;2\na;c;9\n",
        "round,item,cost\n3,a--b,1\n3,b--c,2\n3,a--c,9\n",
    ],
)
def test_every_shape_of_a_rounds_costs_is_the_same(command, write, routes, text):
    (proposal,) = command("ask", routes)["proposals"]
    command("tell", routes, proposal["id"], "--costs", write(text))
    assert command("tell", routes, proposal["id"], "--costs", write("a--b,b--c,a--c\n1,2,9\n"))["repeated"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [("a--b,b--c\n1,2\n", "'a--c'"), ("a--b,b--c,a--c,a--d\n1,2,9,1\n", "'a--d' is no item"), (HISTORY, "2 rounds")],
)
def test_costs_that_do_not_fit_are_refused(command, write, routes, text, message):
    command("ask", routes)
    assert message in command("tell", routes, "ask-1", "--costs", write(text), status=2)["message"]


def test_rounds_added_twice_count_once(command, write, routes, tmp_path):
    assert command("add", routes, write(HISTORY + "2026-03-03,9,9,1\n"))["added"] == 1
    assert (
        "without these costs" in command("add", routes, write(HISTORY.replace("1,2,9", "1,3,9")), status=2)["message"]
    )
    command("export", routes, "--out", tmp_path / "all.csv")
    assert pd.read_csv(tmp_path / "all.csv")["a--c"].tolist() == [9, 9, 1]


def test_a_solver_of_ones_own_is_given_again(command, write, tmp_path):
    solver = write("def solve(weights):\n    return weights == weights.min()\n", "cheapest_of_run.py")
    flags, run = ["--solver", f"{solver}:solve"], tmp_path / "run"
    command("decide", "start", run, *flags, "--items", "a,b", "--feedback", "total", "--domain", "any")
    assert "--solver" in command("ask", run, status=2)["message"]
    command("tell", run, command("ask", run, *flags)["proposals"][0]["id"], "--value", "-1e-3")
    assert command("status", run)["realized"] == -1e-3


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_batch_goes_out_as_a_sheet_and_comes_back(command, pool, tmp_path, ending):
    sheet, form = tmp_path / f"batch.{ending}", {"xlsx": "excel"}.get(ending, ending)
    proposals = command("ask", pool, "--count", 3, "--out", sheet)["proposals"]
    frame = getattr(pd, f"read_{form}")(sheet)
    assert frame["answer"].isna().all()
    getattr(frame.assign(answer=[5.5, None, 7.0])[::-1], f"to_{form}")(sheet, index=False)
    assert "not been told" in command("ask", pool, "--out", sheet, status=2)["message"]
    assert [command("tell", pool, "--from", sheet)["stored"] for _ in range(2)] == [2, 0]
    assert command("status", pool)["pending"] == [proposals[1]["id"]]
    command("export", pool, "--out", tmp_path / "all.csv")
    exported = pd.read_csv(tmp_path / "all.csv", index_col="id")
    assert exported.loc[["k2", proposals[0]["key"], proposals[2]["key"]], "price"].tolist() == [4, 5.5, 7]
    assert set(exported["colour"]) == {"blue", "'=red"}


def test_a_deciding_sheet_has_a_row_for_each_item(command, routes, tmp_path):
    command("ask", routes, "--out", sheet := tmp_path / "day.csv")
    frame = pd.read_csv(sheet)
    frame.assign(answer=frame["item"].map({"a--b": 3, "b--c": 4, "a--c": 20})).to_csv(sheet, index=False)
    command("tell", routes, "--from", sheet)
    assert command("status", routes)["realized"] == 7


def test_one_bad_answer_keeps_the_whole_sheet_out(command, write, pool):
    first, _ = command("ask", pool, "--count", 2)["proposals"]
    message = command("tell", pool, "--from", write(f"id,answer\n{first['id']},1\nrow-77,2\n"), status=2)["message"]
    assert "line 3" in message
    assert command("status", pool)["told"] == 0


def test_an_exported_workbook_holds_no_formula(command, pool, tmp_path):
    command("export", pool, "--out", tmp_path / "all.xlsx")
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "all.xlsx").active for cell in row} == {
        "s",
        "n",
    }


def test_decimal_commas_go_out_and_come_back(command, write, tmp_path):
    run, sheet = tmp_path / "run", tmp_path / "batch.csv"
    command("order", "start", run, write("x;y\n1,5;0,25\n2,5;\n"), "--target", "y", "--decimal", ",")
    command("ask", run, "--out", sheet)
    assert sheet.read_text().splitlines()[1].startswith("row-1;2,5;0,25;")
    command("tell", run, "--from", write(sheet.read_text().rstrip() + "1,125\n"))
    assert command("tell", run, "row-1", "--value", "1.125")["repeated"] == 1


@pytest.mark.parametrize("value", ["1,5", "12kg", "nan", "", "inf"])
def test_a_value_that_is_no_plain_number_is_refused(command, pool, value):
    command("tell", pool, "--key", "k5", "--value", value, status=2)
    assert command("status", pool)["told"] == 0


def test_a_skipped_row_is_not_offered_again_but_may_be_told(command, pool):
    (skipped,) = command("ask", pool)["proposals"]
    command("skip", pool, skipped["id"])
    assert skipped["row"] not in [each["row"] for each in command("ask", pool, "--count", 99)["proposals"]]
    assert command("ask", pool)["proposals"] == []
    command("tell", pool, skipped["id"], "--value", 3)
    assert [command("status", pool)[key] for key in ("told", "skipped")] == [1, 0]


def test_rows_added_twice_count_once(command, write, pool):
    more = write("Colour,size,id,answer\n7,50,new,x\nblue,4,k4,x\n")
    assert [command("add", pool, more)["added"] for _ in range(2)] == [1, 0]
    assert "lacks: 'size'" in command("add", pool, write("id,colour,answer\nz,red,x\n"), status=2)["message"]
    added = next(each for each in command("ask", pool, "--count", 99)["proposals"] if each["row"] == 10)
    assert added["values"] == {"id": "new", "size": 50, "colour": "7", "answer": "x"}


@pytest.mark.parametrize(("key", "status"), [("k9", 2), ("other", 2), (None, 0), ("", 0)])
def test_a_sheet_whose_key_belies_its_id_is_refused(command, write, pool, key, status):
    (proposal,) = command("ask", pool)["proposals"]
    sheet = write(f"id,key,answer\n{proposal['id']},{proposal['key'].upper() if key is None else key},1\n")
    command("tell", pool, "--from", sheet, status=status)


@pytest.mark.parametrize(("cells", "status"), [("14,1.2", 0), ("15,1.2", 2), (",7", 2)])
def test_a_spreadsheet_may_respell_a_row_but_not_change_it(command, write, tmp_path, cells, status):
    command("order", "start", run := tmp_path / "run", write("code,x\n014,1.234\n"), "--key-column", "code")
    command("ask", run)
    command("tell", run, "--from", write(f"id,key,x,answer\nrow-0,{cells},5\n"), status=status)


@pytest.mark.parametrize("verb", ["ask", "export"])
def test_no_file_of_the_users_is_written_over(command, write, pool, tmp_path, verb):
    assert "exists" in command(verb, pool, "--out", source := write(POOL), status=2)["message"]
    assert source.read_text() == POOL
    for _ in range(2):
        command(verb, pool, "--out", tmp_path / "ours.csv")


def test_a_gap_in_added_costs_takes_the_runs_last_known_cost(command, write, routes, tmp_path):
    command("add", routes, write("date,a--b,b--c,a--c\n20/03/2026,4,4,\n"))
    assert command("add", routes, write("date,a--b,b--c,a--c\n2026-03-20,4,4,9\n"))["added"] == 0


def test_numbered_items_keep_the_instances_numbers_and_a_slip_is_refused(command, write, tmp_path):
    instance, run = write("3 5\n9 5\n1 4\n1 3\n", "small_kp"), tmp_path / "run"
    command("decide", "start", run, "--problem", "knapsack", "--instance", instance)
    (proposal,) = command("ask", run)["proposals"]
    assert list(proposal["items"]) == list(map(str, proposal["solution"]))
    assert (
        "'22' is no item"
        in command("tell", run, "ask-1", "--costs", write("item,cost\n1,5\n3,6\n22,7\n"), status=2)["message"]
    )
    command("tell", run, "ask-1", "--costs", write("item,cost\n1,5\n3,6\n2,7\n"))
    assert command("tell", run, "ask-1", "--costs", write("x,y,z\n5,7,6\n"))["repeated"] == 1


def test_a_typed_value_with_two_readings_is_refused(command, write, tmp_path):
    flags = ["--target", "y", "--decimal", ",", "--thousands", "."]
    command("order", "start", run := tmp_path / "run", write("x;y\n1;1.500\n2;\n"), *flags)
    command("ask", run)
    assert "2.5 or 2500" in command("tell", run, "row-1", "--value", "2.500", status=2)["message"]
    command("tell", run, "row-1", "--value", "2,5")
    assert command("tell", run, "row-1", "--value", "2.5")["repeated"] == 1


def test_a_new_class_is_named_and_a_respelt_one_is_not_new(command, write, tmp_path):
    table = write("k,x,y\na,1,1.0\nb,2,2.0\nc,3,\nd,4,\n")
    command(
        "order", "start", run := tmp_path / "run", table, "--target", "y", "--key-column", "k", "--model", "classes"
    )
    assert command("tell", run, "c", "--value", "2")["notes"] == []
    assert "not met before: '20'" in command("tell", run, "d", "--value", "20")["notes"][0]
