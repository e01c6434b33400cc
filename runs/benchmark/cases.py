"""What the benchmark runs, and the targets that it holds the results to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from measure import Measurement


@dataclass(frozen=True)
class Work:
    """In the arguments, @NAME is a case in runs/, and {out} holds the results of earlier work."""

    name: str
    tool: str  # "program", "library", or the name of a peer
    arguments: str
    ranks: int = 1
    like: str = ""  # the work whose spectrum this one should share


@dataclass(frozen=True)
class Target:
    """The figure is computed from the measurements of the works named."""

    name: str
    works: tuple[str, ...]
    figure: Callable[..., float]
    bound: float
    at_least: bool = False


SPECTRUM = "-rank 50 -variance none"
PLAN = "@crowd -sensors {runs}/plate/sensors.csv"  # the plate without readings or probes
HELD_STEP = "-propagator ts -ts_type beuler -ts_dt 0.02 -ts_adapt_type none"


def box(shrink: int, *sides: int) -> str:
    return "-box " + ",".join(str(max(side // shrink, 4)) for side in sides)


def headline(shrink: int) -> Iterator[Work]:
    """The comparisons with the peers, and the work that has a target."""
    small, large = 256 // shrink, 512 // shrink
    plate256, plate512 = (f"@plate {box(shrink, n, n)}" for n in (256, 512))
    plan256, plan512, plan1024 = (f"{PLAN} {box(shrink, n, n)}" for n in (256, 512, 1024))
    cube = f"@cube {box(shrink, 48, 48, 48)} {SPECTRUM}"
    crowd = f"@crowd {box(shrink, 256, 256)} {SPECTRUM}"
    yield Work("olr-512", "program", f"reduce {plan512} {SPECTRUM}")
    yield Work("scipy-512", "scipy", f"--cells {large}", like="olr-512")
    yield Work("olr-512-2", "program", f"reduce {plan512} {SPECTRUM}", 2, "olr-512")
    yield Work("olr-1024", "program", f"reduce {plan1024} {SPECTRUM}")
    yield Work("btq-512", "program", f"reduce {plan512} -method btq {SPECTRUM}")
    yield Work("pymor-512", "pymor", f"--cells {large} --solver cholmod", like="btq-512")
    yield Work("infer-256", "program", f"infer {plate256} {SPECTRUM}")
    yield Work("hippylib-256", "hippylib", f"--cells {small}", like="infer-256")
    yield Work("euler-256", "program", f"infer {plate256} {SPECTRUM} {HELD_STEP}",
               like="hippylib-256")
    yield Work("infer-512", "program", f"infer {plate512}", like="olr-512")
    yield Work("library-512", "library", f"infer {large}", like="infer-512")
    yield Work("cube-48", "program", f"reduce {cube}")
    yield Work("cube-48-2", "program", f"reduce {cube}", 2, "cube-48")
    for name, case in (("plate", f"{plan256} {SPECTRUM}"), ("crowd", crowd)):
        yield Work(f"{name}-auto", "program", f"reduce {case}")
        for propagator in ("krylov", "modal"):
            yield Work(f"{name}-{propagator}", "program",
                       f"reduce {case} -propagator {propagator}", like=f"{name}-auto")
    yield Work("saved-512", "program", f"reduce {plate512}")
    model, log = "{out}/saved-512/model.h5", "{runs}/plate/data.csv"
    yield Work("new-log-512", "program", f"infer -model {model} -data {log}", like="infer-512")
    yield Work("filter-512", "library", f"filter {model} {log}")
    yield Work("sampler-512", "program",
               f"infer -model {model} -data {{runs}}/spikes/data.csv -noise_type laplace")
    yield Work("modes-256", "program", f"modes {box(shrink, 256, 256)} -modes {200 // shrink}")
    yield Work("slepc-256", "library", f"slepc {small} {200 // shrink}")
    yield Work("heat-ideal", "program", "compare -options_file {runs}/published/heat-ideal.yaml")


def features(shrink: int) -> Iterator[Work]:
    """Every command, method and propagator, on a small and a large input."""
    for size, side, refine in (("small", 32, 0), ("large", 256, 2 if shrink == 1 else 0)):
        mesh = box(shrink, side, side)
        plate = f"@plate {mesh}"
        yield Work(f"olr-{size}", "program", f"infer {plate}")
        yield Work(f"library-{size}", "library", f"infer {max(side // shrink, 4)}",
                   like=f"olr-{size}")
        for method in ("olru", "btq", "bth", "tlbt", "pdbt"):
            yield Work(f"{method}-{size}", "program", f"infer {plate} -method {method} -rank 50")
        yield Work(f"modal-{size}", "program", f"infer {plate} -propagator modal",
                   like=f"olr-{size}")
        yield Work(f"multigrid-{size}", "program", f"infer {plate} {SPECTRUM} -ksp_type cg",
                   like=f"olr-{size}")
        yield Work(f"samples-{size}", "program", f"infer {plate} -samples 32")
        yield Work(f"forecast-{size}", "program", f"infer {plate} -forecast 1:1:4")
        yield Work(f"laplace-{size}", "program", f"infer @spikes {mesh}")
        yield Work(f"simulate-{size}", "program", f"simulate {plate}")
        yield Work(f"compare-{size}", "program", f"compare {PLAN} {mesh} -rank 20")
        yield Work(f"design-{size}", "program", f"design {mesh} -diffusivity 0.05 -count 16 "
                   "-candidates {runs}/crowd/sensors.csv -times 0.02:0.02:2 -noise_std 0.01 "
                   "-prior_scale 10")
        yield Work(f"consistency-{size}", "program",
                   f"consistency {mesh} -time 0.05 -noise_exponent 1.5")
        yield Work(f"field-truth-{size}", "program", f"simulate @lshape -refine {refine + 1}")
        yield Work(f"field-{size}", "program", f"infer @lshape -refine {refine + 1} "
                   f"-field {{out}}/field-truth-{size}/field.csv")
        yield Work(f"bracket-{size}", "program", f"infer @bracket -refine {refine}")
        yield Work(f"river-{size}", "program",
                   f"infer @contaminant {box(shrink, 2 * side, side // 2)}")
    yield Work("ts-small", "program",
               f"infer @plate {box(shrink, 32, 32)} {SPECTRUM} -propagator ts", like="olr-small")
    yield Work("dense-small", "program", f"infer @plate {box(shrink, 32, 32)} -propagator dense",
               like="olr-small")


def huge(shrink: int) -> Iterator[Work]:
    yield Work("plate-2000", "program", f"infer @plate {box(shrink, 2000, 2000)}", 2)
    yield Work("river-250k", "program",
               f"reduce @contaminant {box(shrink, 1000, 250)} -method btq {SPECTRUM}", 2)
    yield Work("cube-log", "program", "simulate @cube")
    yield Work("cube-100", "program",
               f"infer -diffusivity 0.05 -noise_std 0.01 -prior_scale 10 "
               f"{box(shrink, 100, 100, 100)} -sensors {{runs}}/cube/sensors.csv "
               "-data {out}/cube-log/data.csv", 2)


SUITES = {"headline": headline, "features": features, "huge": huge}


def time_ratio(first: Measurement, *others: Measurement) -> float:
    return first.seconds / min(other.seconds for other in others)


def memory_ratio(first: Measurement, second: Measurement) -> float:
    return first.peak_mb / second.peak_mb


def faster(name: str, slow: str, fast: str, times: float) -> Target:
    return Target(f"{name} (times faster)", (slow, fast), time_ratio, times, True)


def memory(name: str, megabytes: float) -> Target:
    return Target(f"{name} (MB)", (name,), lambda run: run.peak_mb, megabytes)


TARGETS = [
    faster("olr against SciPy", "scipy-512", "olr-512", 3),
    memory("olr-512", 1000),
    Target("olr-512 over its floor", ("olr-512",),
           lambda run: run.seconds / run.report["solver_seconds"], 2),
    faster("btq against pyMOR", "pymor-512", "btq-512", 4),
    Target("btq over pyMOR (memory)", ("btq-512", "pymor-512"), memory_ratio, 0.5),
    faster("infer against hIPPYlib", "hippylib-256", "infer-256", 50),
    faster("implicit Euler against hIPPYlib", "hippylib-256", "euler-256", 2),
    Target("infer with variance over olr", ("infer-512", "olr-512"), time_ratio, 2),
    faster("plate on 2 ranks", "olr-512", "olr-512-2", 1.5),
    faster("cube on 2 ranks", "cube-48", "cube-48-2", 1.3),
    Target("crowd over plate", ("crowd-auto", "plate-auto"), time_ratio, 8),
    *(Target(f"{case}: auto over the best", (f"{case}-auto", f"{case}-krylov", f"{case}-modal"),
             time_ratio, 1.3) for case in ("plate", "crowd")),
    Target("1024 over 512 (time)", ("olr-1024", "olr-512"), time_ratio, 5.5),
    Target("1024 over 512 (memory)", ("olr-1024", "olr-512"), memory_ratio, 4.5),
    Target("saved model over infer", ("new-log-512", "infer-512"), time_ratio, 0.2),
    Target("probes of one log (ms)", ("filter-512",),
           lambda run: 1e3 * run.report["seconds_per_log"], 1),
    Target("1000 effective samples (s)", ("sampler-512",), lambda run: run.seconds, 5),
    Target("modes over SLEPc's default", ("modes-256", "slepc-256"), time_ratio, 0.5),
    Target("heat-ideal (s)", ("heat-ideal",), lambda run: run.seconds, 3),
    memory("heat-ideal", 300),
    memory("plate-2000", 20_000),
    memory("cube-100", 20_000),
]
