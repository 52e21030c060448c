"""Factors, variable elimination, a network's queries, and run_BN.py."""

import math
import pickle
import random
import re
from contextlib import contextmanager, nullcontext
from fractions import Fraction
from functools import partial
from itertools import product
from unittest.mock import Mock, patch

from support import DATA, ROOT, Case, run_main
from test_bif import BIF

import run_BN
from BayesNet import BayesNet, read_bif, write_bif
from EliminationTrace import StepLog
from Factor import Factor, inference, multiply, normalize, restrict, sumout
from QueryPlanner import plan_greedily, plan_query
from SumProduct import MAX, SUM, sum_product
from Underflow import run_without_underflow

FRAUD = DATA / "fraud.bif"
TF = ["t", "f"]


def get_value(factor, assignment):
    return dict(factor.items())[tuple(assignment[name] for name in factor.variables)]


def iterate_assignments(domains):
    return (dict(zip(domains, states)) for states in product(*domains.values()))


def make_random_network(rng):
    domains, tables = {}, {}
    for name in rng.sample("ABCDEF", rng.randint(1, 6)):
        parents = rng.sample(list(domains), rng.randint(0, min(3, len(domains))))
        domains[name] = "xyz"[: rng.choice([1, 2, 2, 3])]
        values = []
        for _ in product(*(domains[parent] for parent in parents)):
            weights = [rng.choice([0, 1, 2, 7]) for _ in domains[name]]
            weights[rng.randrange(len(weights))] += 1
            values += [weight / sum(weights) for weight in weights]
        tables[name] = Factor({v: domains[v] for v in [*parents, name]}, values)
    return domains, tables


def compute_exact_joint(domains, tables, evidence):
    """Every assignment that agrees with the evidence, and its probability as a fraction."""
    lookups = [(table.variables, dict(table.items())) for table in tables.values()]
    return [
        (
            assignment,
            math.prod(Fraction(p[tuple(map(assignment.get, scope))]) for scope, p in lookups),
        )
        for assignment in iterate_assignments(domains)
        if evidence.items() <= assignment.items()
    ]


def compute_posterior(joint, domains, query):
    sums = dict.fromkeys(product(*(domains[name] for name in query)), 0)
    for assignment, p in joint:
        sums[tuple(assignment[name] for name in query)] += p
    return [p / sum(sums.values()) for p in sums.values()]


def make_star(n, p=0.5, q=0.5):
    """Y and n children, which are t with probability p or q as Y is t or f."""
    tables = {f"X{i}": Factor({"Y": TF, f"X{i}": TF}, [p, 1 - p, q, 1 - q]) for i in range(n)}
    return {"Y": Factor({"Y": TF}, [0.5, 0.5])} | tables


def make_grid(n):
    """Each variable depends on the one above it and the one to its left."""
    rng, tables = random.Random(n), {}
    for i, j in product(range(n), repeat=2):
        family = [f"{a},{b}" for a, b in [(i - 1, j), (i, j - 1), (i, j)] if min(a, b) >= 0]
        ps = [rng.random() for _ in range(2 ** (len(family) - 1))]
        values = [value for p in ps for value in (p, 1 - p)]
        tables[family[-1]] = Factor(dict.fromkeys(family, TF), values)
    return BayesNet(tables)


@contextmanager
def treat_as_costly(small_table=0, paired_count=6):
    """Send small queries through pruning, retried orders and the matrix products."""
    costs = dict.fromkeys(["STEP_COST", "PRUNE_COST", "RETRY_COST", "MAX_UNPLANNED_PRODUCT"], 0)
    sizes = {"MAX_SMALL_TABLE": small_table, "MAX_PAIRED_FACTORS": paired_count}
    with (
        patch.multiple("QueryPlanner", MAX_RETRIED_VARIABLES=6, **costs),
        patch.multiple("SumProduct", MIN_SPARSE_COLUMNS=2, **sizes),
    ):
        yield


@contextmanager
def patch_sum_product(replacement):
    with (
        patch("QuerySolver.sum_product", replacement),
        patch("SumProduct.sum_product", replacement),
    ):
        yield replacement


class Operations(Case):
    def test_each_operation_matches_its_definition(self):
        rng = random.Random(14)
        for lengths in [[1, 2, 3, 2]] * 20 + [[2, 70, 3, 5], [9, 8, 7, 6]] * 4:
            domains = {name: list(map(str, range(n))) for name, n in zip("ABCD", lengths)}
            scopes = [{v: domains[v] for v in rng.sample("ABCD", rng.randint(1, 4))} for _ in "fg"]
            f, g = (
                Factor(scope, [rng.random() for _ in iterate_assignments(scope)])
                for scope in scopes
            )
            original_reprs, name = (repr(f), repr(g)), rng.choice(f.variables)
            results = multiply(f, g), restrict(f, name, "0"), sumout(f, name), normalize(f)
            for _ in range(10):
                assignment = {v: rng.choice(states) for v, states in domains.items()}
                row = [
                    f[tuple((assignment | {name: s})[v] for v in f.variables)]
                    for s in domains[name]
                ]
                value = get_value(f, assignment)
                expected = [
                    value * get_value(g, assignment),
                    row[0],
                    sum(row),
                    value / sum(f.values),
                ]
                self.assertClose([get_value(result, assignment) for result in results], expected)
            self.assertEqual((repr(f), repr(g)), original_reprs)

    def test_sum_product_matches_its_definition(self):
        rng = random.Random(17)
        for _ in range(40):
            domains = {name: "abcdefghi"[:n] for name, n in zip("ABCDE", [9, 2, 3, 8, 4])}
            scopes = [rng.sample("ABCDE", rng.randint(1, 4)) for _ in range(rng.randint(1, 4))]
            scopes = [{name: domains[name] for name in scope} for scope in scopes]
            factors = [
                Factor(s, [rng.choice([0, 0, 1, 2, 5]) for _ in iterate_assignments(s)])
                for s in scopes
            ]
            domains = {name: states for scope in scopes for name, states in scope.items()}
            hidden = rng.sample(list(domains), rng.randint(0, min(2, len(domains))))
            for reduction, total in [(SUM, sum), (MAX, max)]:
                result, terms = sum_product(factors, hidden, reduction), {}
                for assignment in iterate_assignments(domains):
                    term = math.prod(f[tuple(map(assignment.get, f.variables))] for f in factors)
                    terms.setdefault(tuple(map(assignment.get, result.variables)), []).append(term)
                self.assertEqual(set(result.variables), domains.keys() - hidden)
                self.assertEqual(dict(result.items()), {k: total(v) for k, v in terms.items()})

    def test_zeros_are_skipped_in_decimals_too(self):
        states = list("abcdefghijklm")
        rows = [[1e-200 * (0 < j <= i) for j in range(13)] for i in range(13)]  # i are not 0.
        f = Factor({"A": states, "B": states}, [*row for row in rows])
        g = Factor({"B": states, "C": states}, [1e-200] * 169)
        with patch("SumProduct.multiply_matrices", side_effect=AssertionError):
            _, [answer] = run_without_underflow(
                lambda fs: [sum_product(fs, ["B"])], [f, g], StepLog()
            )
        column = [get_value(answer, {"A": state, "C": "c"}) for state in states]
        self.assertClose(column, [i / (78 * 13) for i in range(13)])

    def test_bad_arguments(self):
        f = Factor({"A": TF}, [1, 3])
        for call, part in [
            (lambda: Factor({"A": TF}, [1]), "2 values"),
            (lambda: Factor({"A": TF}, [1, -1]), "negative"),
            (lambda: restrict(f, "A", "x"), "'t', 'f'"),
            (lambda: sumout(f, "B"), "'A'"),
            (lambda: multiply(f, Factor({"A": "xyz"}, [1] * 3)), "states"),
            (lambda: normalize(Factor({"A": TF}, [0, 0])), "all 0"),
            (lambda: inference([f, Factor({"B": TF}, [1, 1])], ["A"], []), "omits 'B'"),
        ]:
            with self.assertRefused(part):
                call()

    def test_huge_and_tiny_factors(self):
        for scale in (1e200, 1e-200, 3e-108):
            factors = [Factor({"A": TF}, [scale, 2 * scale])] * 3
            self.assertClose(inference(factors, ["A"], []).values, [1 / 9, 8 / 9])

    def test_a_number_that_underflows_and_is_then_multiplied_by_a_large_one(self):
        # Floats lose t's 1e-400 and end with [0, 1e-95], a total that looks safe.
        rows = [[1e-200, 1e-150], [1e-200, 1e-150], [1e305, 1e205]]
        factors = [Factor({"A": TF}, row) for row in rows]
        self.assertClose(inference(factors, ["A"], []).values, [0.5, 0.5])

    def test_a_run_that_underflows_is_not_traced(self):
        steps = []
        factors = [Factor({"A": TF}, [1e-200, 3e-200]) for _ in range(2)]
        inference(factors, ["A"], [], trace=lambda *step: steps.append(step))
        self.assertEqual([step for step, _ in steps], ["multiply f1(A) * f2(A)", "normalize"])
        self.assertClose([Fraction(x) * 10**400 for x in steps[0][1].values], [1, 9])

    def test_entries_whose_sum_overflows(self):
        self.assertEqual(normalize(Factor({"A": TF}, [1e308, 1e308])).values, [0.5, 0.5])

    def test_python_values_match_states(self):
        for states, value in [
            (["False", "True"], True),
            (["true", "false"], False),
            (["0", "1"], 1),
            (["0", "1"], 1.0),
            (["0.0", "1.0"], 1),
            (["1.0", "1", "1.00"], 1),
            (["x", "?"], None),
            ([0, 1], True),
        ]:
            with self.subTest(states=states, value=value):
                prior = Factor({"A": states}, [0.25, 0.75, 0][: len(states)])
                net = BayesNet({"A": prior})
                self.assertEqual(prior[value], 0.75)
                self.assertEqual(restrict(prior, "A", value).values, [0.75])
                self.assertEqual(net.probability([("A", value), ("A", states[1])]), 0.75)
                self.assertEqual(net.most_probable({"A": value}), {"A": states[1]})
                self.assertEqual(inference([prior], ["A"], [], {"A": value}).values[1], 1)
        for value in (1, "TRUE", None, ["true"]):
            with self.assertRefused(f"no state {value!r}"):
                read_bif(FRAUD).query(["Fraud"], {"FP": value})


class Inference(Case):
    def test_fraud(self):
        net = read_bif(FRAUD)
        for evidence, expected in [
            ({}, 0.0043),
            ({"FP": "true", "IP": "false", "CRP": "true"}, 0.014983813147541),
            ({"FP": "true", "IP": "false", "CRP": "true", "Trav": "true"}, 0.009899995919293),
            ({"IP": "true"}, 0.010945211857830),
            ({"IP": "true", "CRP": "true"}, 0.008588630262296),
            ({"IP": "true", "CRP": "true", "FP": "false"}, 0.007337600684545),
        ]:
            for order in (None, ["Trav", "FP", "Fraud", "IP", "OC", "CRP"]):
                self.assertClose([net.query(["Fraud"], evidence, order)["true"]], [expected], 1e-12)

    def check_every_query(self, net, joint, query, evidence):
        total = sum(p for _, p in joint)
        self.assertClose([net.probability(evidence)], [total], total * 1e-12)
        if not total:
            for run_query in (partial(net.query, query), net.marginals, net.most_probable):
                with self.assertRefused("probability zero"):
                    run_query(evidence)
            return
        answer = net.query(query, evidence)
        self.assertEqual(answer.variables, tuple(query))
        self.assertClose(answer.values, compute_posterior(joint, net.domains, query), 1e-12)
        marginals = net.marginals(evidence)
        for name, states in net.domains.items():
            self.assertEqual(marginals[name].domains, {name: states})
            self.assertClose(
                marginals[name].values, compute_posterior(joint, net.domains, [name]), 1e-12
            )
        best = net.most_probable(evidence)
        relative_probabilities = [
            p / max(p for _, p in joint) for assignment, p in joint if assignment == best
        ]
        self.assertClose(relative_probabilities, [1], 1e-12)

    def test_random_networks_agree_with_enumeration(self):
        rng, impossible_count = random.Random(15), 0
        for _ in range(250):
            domains, tables = make_random_network(rng)
            net, names = BayesNet(tables), list(domains)
            query = rng.sample(names, rng.randint(1, min(2, len(names))))
            evidence = {name: rng.choice(domains[name]) for name in names if rng.random() < 0.3}
            joint = compute_exact_joint(domains, tables, evidence)
            self.check_every_query(net, joint, query, evidence)
            # As if the query were costly, and then as if it did not fit in memory.
            with treat_as_costly(small_table=rng.choice([0, 4]), paired_count=rng.choice([2, 6])):
                self.check_every_query(net, joint, query, evidence)
            with patch("QueryPlanner.get_entry_limit", return_value=rng.choice([10, 20, 40])):
                self.check_every_query(net, joint, query, evidence)
            order = rng.sample(names, len(names))
            if any(p for _, p in joint):
                answer = net.query(query, evidence, order)
                self.assertClose(answer.values, compute_posterior(joint, domains, query), 1e-12)
            else:
                impossible_count += 1
                with self.assertRefused("probability zero"):
                    net.query(query, evidence, order)
        self.assertGreater(impossible_count, 15)

    def test_impossible_evidence_that_is_unrelated_to_the_query(self):
        tables = make_star(2, 1, 0) | {"Z": Factor({"Z": TF}, [0.3, 0.7])}  # X0 and X1 copy Y.
        self.assertClose(BayesNet(tables).query(["Z"], {"X0": "t", "X1": "t"}).values, [0.3, 0.7])
        with self.assertRefused("probability zero"):
            BayesNet(tables).query(["Z"], {"X0": "t", "X1": "f"})

    def test_no_factor_exceeds_the_entry_limit(self):
        net, sizes = make_grid(7), []
        expected = net.query(["0,0"], {"6,6": "t"}, net.order)

        def record_size(*args, **keywords):
            sizes.append(len((result := sum_product(*args, **keywords)).values))
            return result

        with patch_sum_product(record_size):
            net.query(["0,0"], {"6,6": "t"})
            self.assertGreater(max(sizes), 100)
            sizes.clear()
            with patch("EliminationCost.MAX_ENTRIES", 300):
                self.assertClose(net.query(["0,0"], {"6,6": "t"}).values, expected.values)
        self.assertLessEqual(max(sizes), 50)

    def test_only_the_factors_still_needed_count_against_the_entry_limit(self):
        tables = {"0": Factor({"0": TF}, [0.5, 0.5])}
        for i in range(1, 200):
            tables[str(i)] = Factor({str(i - 1): TF, str(i): TF}, [0.9, 0.1, 0.1, 0.9])
        with patch("EliminationCost.MAX_ENTRIES", 60):
            self.assertClose(BayesNet(tables).query(["199"]).values, [0.5, 0.5])
            with (
                patch_sum_product(Mock(side_effect=AssertionError)),
                self.assertRefused("exact"),
            ):
                BayesNet(tables).marginals()
            # Each child leaves a factor that stays in memory until the end.
            with self.assertRefused("this order", "limit of 60"):
                BayesNet(make_star(60)).query(["Y"], order=list(make_star(60)))

    def test_decimals_get_a_lower_entry_limit(self):
        net, order = BayesNet(make_star(5, 1e-200, 1e-200)), ["Y", "X1", "X2"]
        with patch("EliminationCost.MAX_ENTRIES", 100):
            self.assertEqual(net.query(["X0"], {"X3": "f", "X4": "f"}, order)["f"], 1)
            with self.assertRefused("limit of 8"):
                net.query(["X0"], {"X3": "t", "X4": "t"}, order)

    def test_evidence_that_is_impossible_in_every_subproblem(self):
        tables = {name: Factor({name: TF}, [0.5, 0.5]) for name in "ABC"}
        for a, b in ["AB", "BC", "AC"]:  # Three coins cannot all differ.
            tables[a + b] = Factor({a: TF, b: TF, a + b: TF}, [0, 1, 1, 0, 1, 0, 0, 1])
        with patch("EliminationCost.MAX_ENTRIES", 20):
            self.assertEqual(BayesNet(tables).probability({"AB": "t", "BC": "t", "AC": "t"}), 0)

    def test_a_costly_query_gets_a_better_order(self):
        factors = list(make_grid(14).tables.values())
        self.assertLess(plan_query(factors, {})[2].cost, plan_greedily(factors, {}).cost)

    def test_all_marginals_take_a_few_steps_for_each_variable(self):
        with patch_sum_product(Mock(wraps=sum_product)) as step:
            marginals = BayesNet(make_star(300, 0.9, 0.2)).marginals({"X0": "t"})
        self.assertAlmostEqual(marginals["X7"]["t"], (0.9 * 0.9 + 0.2 * 0.2) / 1.1)
        self.assertLess(step.call_count, 5 * 300)

    def test_each_sum_is_over_the_smallest_product_in_order(self):
        steps = []
        order = ["CRP", "Fraud", "FP", "IP", "OC", "Trav"]
        read_bif(FRAUD).query(["Fraud"], {}, order, lambda step, f: steps.append((step, f)))
        sums = [(step.split()[2], step.count("("), set(f.variables)) for step, f in steps[:5]]
        expected = [("CRP", 1, {"OC"}), ("FP", 1, {"Trav", "Fraud"}), ("IP", 1, {"OC", "Fraud"})]
        self.assertEqual(sums, [*expected, ("OC", 3, {"Fraud"}), ("Trav", 3, {"Fraud"})])

    def test_thousands_of_unlikely_observations(self):
        tables = {"Y": Factor({"Y": TF}, [0.5, 0.5])}
        for i in range(3001):  # The first half favour one state, and the rest undo all but one.
            p, q = (1e-3, 1e-5) if i <= 1500 else (1e-5, 1e-3)
            tables[f"X{i}"] = Factor({"Y": TF, f"X{i}": TF}, [p, 1 - p, q, 1 - q])
        net, evidence = BayesNet(tables), {f"X{i}": "t" for i in range(3001)}
        self.assertAlmostEqual(net.query(["Y"], evidence)["t"], 100 / 101)
        self.assertAlmostEqual(net.query(["Y"], evidence, order=[])["t"], 100 / 101)
        self.assertAlmostEqual(net.marginals(evidence)["Y"]["t"], 100 / 101)
        self.assertEqual(net.most_probable(evidence), evidence | {"Y": "t"})
        self.assertAlmostEqual(float(Fraction(net.probability(evidence)) * 10**12003), 0.505)

    def test_the_most_probable_state_need_not_be_the_first_when_floats_underflow(self):
        evidence = {f"X{i}": "t" for i in range(200)}
        self.assertEqual(BayesNet(make_star(200, 1e-5, 1e-4)).most_probable(evidence)["Y"], "f")

    def test_many_states_are_not_compared_with_each_other(self):
        class State(str):
            comparisons = 0
            __hash__ = str.__hash__

            def __eq__(self, other):
                State.comparisons += 1
                return super().__eq__(other)

        n = 500
        states = {"A": [State(i) for i in range(n)]}
        prior = Factor(states, [0] + [1 / (n - 1)] * (n - 1))
        net = BayesNet({"A": prior, "B": Factor(states | {"B": TF}, [0.5] * 2 * n)})
        for evidence in ({"B": "t"}, {"A": "499"}):
            answer = net.query(["A"], evidence).values
            self.assertClose(net.query(["A"], evidence, ["B"]).values, answer)
            self.assertClose(net.marginals(evidence)["A"].values, answer)
        self.assertEqual(net.most_probable({"A": "499"})["A"], "499")
        self.assertLess(State.comparisons, 30 * n)

    def test_progress_increases_to_1(self):
        net, evidence = make_grid(5), {"4,4": "t"}
        in_order = partial(net.query, ["0,0"], order=net.order)
        planned_queries = [
            partial(net.query, ["0,0"]),
            net.probability,
            net.marginals,
            net.most_probable,
        ]
        for run_query, entries in [(in_order, 10**6), *product(planned_queries, [10**6, 150])]:
            progress = Mock()
            with (
                self.subTest(run_query=run_query, entries=entries),
                patch("EliminationCost.MAX_ENTRIES", entries),
            ):
                run_query(evidence, progress=progress)
                fractions = [call.args[1] for call in progress.call_args_list]
                self.assertEqual(fractions, sorted(set(fractions)))
                self.assertEqual((fractions[0] < 0.1, fractions[-1]), (True, 1))

    def test_networks_pickled_by_each_release_answer_queries(self):
        evidence = {"FP": "true", "IP": "false", "CRP": "true"}
        for release in ("1.0", "2.0", "3.0"):
            stored = pickle.loads((ROOT / f"test_suite/network_{release}.pickle").read_bytes())
            if release == "3.0":
                net, factor, expected = stored["network"], stored["factor"], stored["probability"]
            else:
                net, factor, expected = *stored, 0.0043
            self.assertAlmostEqual(normalize(factor)["true"], expected)
            for answer in (net.query(["Fraud"], evidence), net.marginals(evidence)["Fraud"]):
                self.assertAlmostEqual(answer["true"], 0.014983813147541)
            self.assertAlmostEqual(net.probability({"FP": "true"}), 0.054842)
            self.assertEqual(net.most_probable({"FP": "true"})["Trav"], "true")

    def test_a_pickle_contains_only_the_tables(self):
        net = make_grid(3)
        self.assertEqual(list(net.__getstate__()), ["tables"])
        self.assertEqual(repr(pickle.loads(pickle.dumps(net)).marginals()), repr(net.marginals()))

    def check_trace(self, net, query, evidence, order):
        """Recompute each step from the factors that its description names."""
        steps, factors = [], list(net.tables.values())
        net.query(query, evidence, order, lambda *step: steps.append(step))
        for description, result in steps[:-1]:
            operands = [factors[int(n) - 1] for n in re.findall(r"f(\d+)\(", description)]
            summed = re.match(r"sum out (\w+)", description)
            hidden = {summed[1]: net.domains[summed[1]]} if summed else {}
            for states, value in result.items():
                assignment = evidence | dict(zip(result.variables, states))
                terms = [
                    math.prod(get_value(factor, assignment | other) for factor in operands)
                    for other in iterate_assignments(hidden)
                ]
                self.assertAlmostEqual(value, sum(terms), msg=description)
            factors.append(result)
        self.assertGreater(len(steps), 4)

    def test_the_numbers_in_a_trace_identify_the_operands(self):
        net = read_bif(FRAUD)
        for evidence in ({"IP": "true"}, {"FP": "true", "IP": "false", "CRP": "true"}):
            for order in (None, list(net.domains)):
                self.check_trace(net, ["Fraud"], evidence, order)

    def test_a_pruned_factor_keeps_its_number(self):
        tables = make_star(1, 0.5, 0) | {"Z": Factor({"Y": TF, "Z": TF}, [0.3, 0.7, 0.6, 0.4])}
        steps = []
        with treat_as_costly():  # X0=t implies Y=t.
            BayesNet(tables).query(["Z"], {"X0": "t"}, trace=lambda step, _: steps.append(step))
        self.assertEqual(steps[0], "restrict f2(Y, X0) to X0=t")
        self.assertCountEqual(re.findall(r"f\d\(\w*\)", steps[1]), ["f1()", "f3(Z)", "f4()"])

    def test_a_query_that_is_split_into_subproblems_can_be_traced(self):
        tables = {name: Factor({name: TF}, [0.4, 0.6]) for name in "ABC"}
        for a, b in ["AB", "BC", "AC"]:  # Fixing a variable at t prunes its neighbours.
            tables[a + b] = Factor({a: TF, b: TF, a + b: TF}, [0, 1, 0.5, 0.5, 0.5, 0.5, 0.2, 0.8])
        net, evidence, trace = BayesNet(tables), dict.fromkeys(["AB", "BC", "AC"], "t"), Mock()
        with patch("EliminationCost.MAX_ENTRIES", 20):
            answer = net.query(["A"], evidence, trace=trace)
        self.assertClose(answer.values, net.query(["A"], evidence).values)
        descriptions = [call.args[0] for call in trace.call_args_list]
        self.assertGreater(sum(text.startswith("multiply") for text in descriptions), 1)

    def test_a_long_chain(self):
        tables = {"0": Factor({"0": TF}, [0.5, 0.5])}
        for i in range(1, 5000):
            tables[str(i)] = Factor({str(i - 1): TF, str(i): TF}, [0.9999, 1e-4, 1e-4, 0.9999])
        answer = BayesNet(tables).query(["0"], {"4999": "t"})
        self.assertAlmostEqual(answer["t"], (1 + 0.9998**4999) / 2)

    def test_too_large_a_query_is_refused_with_its_size(self):
        net = BayesNet(make_star(30))
        with self.assertRefused("summing out 'Y'", f"{2**31:,} entries", "order"):
            net.query(["X0"], order=list(net.domains))
        with self.assertRefused("the answer", f"{2**31:,} entries", "fewer variables"):
            net.query(list(net.domains))
        with (
            patch("EliminationCost.MAX_RESULT_ENTRIES", 20),
            self.assertRefused("the trace", "limit of 20"),
        ):
            net.query(["Y"], {f"X{i}": "t" for i in range(30)}, trace=lambda *step: None)

    def test_a_query_that_is_too_hard_is_refused_before_any_arithmetic(self):
        net = make_grid(26)
        with patch_sum_product(Mock(side_effect=AssertionError)):
            for run_query in (partial(net.query, ["0,0"]), net.probability, net.marginals):
                with self.assertRefused("multiplications", "observe"):
                    run_query({"25,25": "t"})


class Program(Case):
    def test_joint_posterior_as_json(self):
        report = self.get_report(run_BN, FRAUD, "-q", "Trav", "OC", "--trace")
        self.assertAlmostEqual(report["posterior"]["true,false"], 0.05 * 0.4)
        steps = [(step["step"], step["name"]) for step in report["trace"]]
        self.assertEqual(steps[0], ("multiply f3(Trav) * f1(OC)", "f7(Trav, OC)"))
        self.assertEqual(steps[1:], [("normalize", "f8(Trav, OC)")])

    def test_the_other_queries_as_json(self):
        options = ["--all", "--most-probable", "--probability"]
        report = self.get_report(run_BN, FRAUD, *options, "-e", "Fraud=true")
        self.assertAlmostEqual(report["probability"], 0.0043)
        self.assertAlmostEqual(report["marginals"]["Trav"]["true"], 0.0005 / 0.0043)
        self.assertEqual(report["marginals"]["Fraud"], {"true": 1, "false": 0})
        true = {name for name, state in report["most_probable"].items() if state == "true"}
        self.assertEqual(true, {"Fraud", "OC"})

    def test_a_tiny_probability_is_not_shown_as_zero(self):
        write_bif(BayesNet(make_star(40, 1e-10, 1e-10)), path := self.directory / "star.bif")
        args = [path, "--probability", "-e", *(f"X{i}=t" for i in range(40))]
        self.assertRegex(run_main(run_BN, *args)[0], r"= 1(\.0*)?e-400\n")
        self.assertAlmostEqual(Fraction(self.get_report(run_BN, *args)["probability"]) * 10**400, 1)

    def test_all_prints_the_evidence_once(self):
        out, _, _ = run_main(run_BN, FRAUD, "--all", "-e", "FP=true", "IP=false")
        self.assertTrue(out.startswith("evidence: FP=true, IP=false\n\nP(OC | evidence)\n"))
        self.assertEqual((out.count("FP=true"), out.count("| evidence)")), (1, 6))
        self.assertTrue(run_main(run_BN, FRAUD, "--all")[0].startswith("P(OC)\n"))

    def test_every_query_reports_its_progress(self):
        for options in (["-q", "FP"], ["--all"], ["--most-probable"], ["--probability"]):
            progress = Mock()
            with patch("NetworkCommand.show_progress", return_value=nullcontext(progress)):
                run_main(run_BN, FRAUD, *options, "-e", "IP=true")
            progress.assert_called_with("summing out variables", 1)

    def test_a_query_is_needed(self):
        for args in [[], ["--graph", "-e", "IP=true"], ["--all", "--trace"]]:
            _, notes, status = run_main(run_BN, FRAUD, *args)
            self.assertEqual(status, 2)
            self.assertMentions(notes, "error: ", "with -q")

    def test_evidence_may_contain_an_equals_sign(self):
        report = self.get_report(run_BN, self.write_file("n.bif", BIF), "-q", "C", "-e", "B=<=5")
        self.assertAlmostEqual(report["posterior"]["c0"], 0.2)

    def test_errors_list_the_valid_names(self):
        self.assertFails(run_BN, [FRAUD, "-q", "fraud"], "did you mean 'Fraud'", "'CRP'")
        for evidence, part in [("IP=yes", "'true', 'false'"), ("IP", "VAR=STATE")]:
            self.assertFails(run_BN, [FRAUD, "-q", "Fraud", "-e", evidence], part)
        self.assertFails(run_BN, [FRAUD, "-q", "OC", "-e", "IP=true", "IP=false"], "zero")

    def test_names_in_the_graph_are_escaped(self):
        out, _, _ = run_main(
            run_BN, self.write_file("n.bif", BIF.replace(" C ", ' "<b>]`" ')), "--graph"
        )
        self.assertMentions(out, 'n2["#60;b#62;#93;#96;"]', "n0 --> n2", "n1 --> n2")
