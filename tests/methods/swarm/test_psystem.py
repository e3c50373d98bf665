from itertools import combinations

import pytest

from islands.methods.swarm.psystem import Product, Rule, System, choice, maximal, sequence


def objects(text, target=None):
    return [Product(symbol, None, target) for symbol in text]


def rewrite(takes, gives, target=None, **rest):
    return Rule(tuple(takes), lambda *_: objects(gives, target), **rest)


def held(compartment):
    return "".join(symbol * compartment.count(symbol) for symbol in sorted(compartment.objects))


def alone(strategy, rules, text, seed=0):
    system = System({"cell": [(strategy, rules)]}, seed)
    return system, system.add("cell", objects(text))


@pytest.mark.parametrize("total", range(1, 20))
def test_subset_sum_is_solved_by_division_in_linear_time(total):
    """Each step doubles the cells: one daughter takes the next weight, in copies of v, and the other leaves it."""
    weights = [3, 5, 9, 1]

    def split(at):
        return lambda _: [[Product(f"A{at + 1}"), *objects("v" * weights[at])], [Product(f"A{at + 1}")]]

    rules = [Rule((f"A{at}",), split(at), divide=("cell", "cell")) for at in range(len(weights))]
    rules.append(rewrite(["A4"], "y", "output", guard=lambda here: here.count("v") == total))
    rules.append(Rule(("A4",), guard=lambda here: here.count("v") != total, dissolve=True))
    system = System({"cell": [(choice, rules)]}, 0)
    output = system.add("output")
    system.add("cell", [Product("A0")], [output])
    counts = []
    while system.step():
        counts.append(len(system.compartments) - 1)
    solutions = sum(sum(some) == total for size in range(5) for some in combinations(weights, size))
    assert counts == [2, 4, 8, 16, solutions]
    assert held(output) == "y" * solutions
    assert output.links == system.compartments[1:]


def test_maximal_parallelism_counts_squares():
    """Products wait for the next step, so each step adds the next odd number."""
    system, cell = alone(maximal, [rewrite("a", "abbc"), rewrite("b", "bc")], "a")
    for steps in range(1, 7):
        system.step()
        assert cell.count("c") == steps**2


def test_maximal_parallelism_leaves_nothing_that_a_rule_could_take():
    outcomes = set()
    for seed in range(30):
        system, cell = alone(maximal, [rewrite("aa", "x"), rewrite("ab", "y")], "aaab", seed)
        system.step()
        outcomes.add(held(cell))
    assert outcomes == {"xy"}


def test_choice_fires_one_rule_by_the_seed():
    def outcome(seed):
        system, cell = alone(choice, [rewrite("a", "x"), rewrite("a", "y"), rewrite("b", "z")], "aa", seed)
        system.step()
        return held(cell)

    assert {outcome(seed) for seed in range(20)} == {"ax", "ay"}
    assert [outcome(seed) for seed in range(20)] == [outcome(seed) for seed in range(20)]


def test_a_sequence_stops_at_the_first_rule_that_does_not_apply():
    system, cell = alone(sequence, [rewrite("a", "x"), rewrite("b", "y"), rewrite("x", "z"), rewrite("c", "z")], "aabc")
    system.step()
    assert held(cell) == "acxy"


def test_guards_see_the_compartment_as_the_step_found_it():
    rules = [rewrite("a", ""), rewrite("b", "x", guard=lambda here: here.count("a") == 1)]
    system, cell = alone(sequence, rules, "ab")
    system.step()
    assert held(cell) == "x"


def test_one_structural_rule_a_step_and_daughters_inherit():
    divide = Rule(("d",), lambda _: [objects("l"), objects("r")], divide=("left", "right"))
    system, _ = alone(maximal, [divide, rewrite("a", "b")], "dda")
    system.step()
    assert [(cell.label, held(cell)) for cell in system.compartments] == [("left", "bdl"), ("right", "bdr")]


def test_links_carry_values_until_they_are_cut():
    send = Rule(("b",), lambda _: [Product("letter", 42, "friend"), Product("c")])
    rules = [rewrite("a", "b", link="friend"), send, rewrite("c", "d", unlink="friend")]
    system, cell = alone(choice, rules, "a")
    assert not system.step()  # there is nobody to link to yet
    friend = system.add("friend")
    system.step()
    assert (cell.links, friend.links) == ([friend], [cell])
    system.run()
    assert (held(cell), friend.objects["letter"], cell.links, friend.links) == ("d", [42], [], [])
    cell.objects["b"].append(None)
    with pytest.raises(LookupError, match="no link"):
        system.step()
