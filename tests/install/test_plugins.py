"""Which line of a traceback is shown as the user's."""

import pytest

from trajorg_analysis.plugins import with_file_and_line

SCRIPT, ARENA = "/lab/script.py", "/lab/arena.py"
OURS, RAY, NUMPY, LAB = (
    f"/venv/site-packages/{name}/x.py" for name in ("trajorg_rllib", "ray", "numpy", "my_lab")
)


def error_through(files):
    """An error that was raised in the last of `files`, each of which called the next."""
    function = None
    for file in reversed(files):
        names = {"inner": function}
        exec(compile("def call(): inner() if inner else 1 / 0", file, "exec"), names)
        function = names["call"]
    with pytest.raises(ZeroDivisionError) as raised:
        function()
    return raised.value


@pytest.mark.parametrize(
    ("files", "blamed"),
    [
        ([SCRIPT, OURS, RAY, OURS, ARENA, NUMPY], ARENA),
        ([SCRIPT, OURS, RAY, OURS, ARENA, OURS], ARENA),
        ([SCRIPT, OURS, RAY, OURS, LAB, NUMPY], LAB),
        ([SCRIPT, OURS, RAY, OURS], None),
    ],
)
def test_the_users_code_is_blamed_and_neither_their_script_nor_ray(files, blamed):
    place = f" ({blamed}, line 1)" if blamed else ""
    expected = f"ZeroDivisionError: division by zero{place}"
    assert with_file_and_line(error_through(files)) == expected
