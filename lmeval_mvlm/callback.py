"""`MvlmCallback`: evaluate while transformers' `Trainer` trains."""

import inspect
import logging
import math
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NoReturn, cast

from transformers import Trainer, TrainerCallback

from .api import Results, evaluate_plan, make_plan, refuse_misspelt, run_folder
from .backends.arguments import optional_text, whole_number
from .backends.choose import memory_model
from .backends.distributed import in_callers_program
from .backends.hf.checkpoint import read_template
from .backends.hf.in_memory import SHARDED, InMemoryEngine
from .pack.benchmarks import MULTILINGUAL
from .pack.errors import InputError, unknown
from .pack.files import locked
from .pack.items import UNREAD
from .pack.metrics import likelihood_metrics
from .pack.settings import LIKELIHOOD
from .runs.evaluate import free_models
from .runs.folder import REPLIES, variant_of
from .runs.plan import Plan
from .runs.spec import Training
from .stats.estimates import full_marks
from .stats.summary import ScoredRun

logger = logging.getLogger(__name__)

_EVAL = "eval_"


class MvlmCallback(TrainerCallback):
    """Logs each language, the mean, the gaps and the unread shares to whatever the trainer reports to.

    It evaluates before the first step, after the last, and `every` so many steps, or by default whenever
    the trainer evaluates or saves. With `out`, each step is kept there as a run. The other arguments are
    those of `evaluate`, and `processor` is by default the trainer's `processing_class`.

    A wrong set-up raises when training begins. Whatever fails later is only a warning.
    """

    def __init__(
        self,
        processor: Any = None,
        *,
        every: int | None = None,
        at_start: bool = True,
        prefix: str | None = None,
        out: str | Path | None = None,
        tasks: str | Sequence[str] = "mvlm",
        data: str | Path | None = None,
        prompt: str | Path | None = None,
        golds: str | None = None,
        subset: float | None = None,
        blind: bool | None = None,
        method: str | None = None,
        limit: int | None = None,
        max_new_tokens: int | None = None,
        **model_args: Any,
    ) -> None:
        refuse_misspelt(model_args, MvlmCallback)
        settings = {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind}
        self._make_plan = partial(make_plan, tasks, settings | {"method": method}, limit, max_new_tokens)
        self._plan = self._make_plan()
        self._every = None if every is None else whole_number("every", every, most=10**15)
        # Such as `mvlm_blind`, so that a figure is never taken for one of another setting.
        own_prefix = "mvlm" + variant_of(replace(self._plan.settings, subset=None)).replace("+", "_")
        self._prefix = _EVAL + (prefix or own_prefix)
        self._processor = processor
        self._model_args = model_args
        self._template: str | None = None  # what the file `chat_template` held when training began
        self._at_start = at_start
        self._out = run_folder(out)
        self._step: int | None = None  # the last of this training at which it evaluated, or tried to
        self._figures: dict[str, float] = {}  # of that step. Empty if it failed
        self._validating = False  # whether the trainer's evaluation is one that this callback started
        self.latest: Results | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        trainer = _trainer_of(state)
        _refuse_sharding(trainer)
        if _prefixes(trainer).count(self._prefix) > 1:
            raise InputError("Two MvlmCallbacks would log under the same names. Give one a `prefix`.")
        self._step = None
        # On the state, so that two callbacks agree. A resumed training is known by its losses.
        state.mvlm_training = None if state.global_step else uuid.uuid4().hex
        # All files are read now, so that every step is asked the same.
        self._plan = self._make_plan()
        self._template = read_template(optional_text(self._model_args.get("chat_template")))
        if self._at_start and not state.global_step:
            self._evaluate(trainer)
            return
        # What is wrong with the model, the processor or the data must not wait for hours of training.
        with in_callers_program(together=False):
            engine = cast("InMemoryEngine", memory_model(trainer.model, **self._arguments(trainer)).engine)
            scores = self._plan.settings.method == LIKELIHOOD
            engine.require_askable(generates=not scores, scores=scores)
            self._plan.load_tasks()
        self._require_best_metric(trainer, _possible_names(self._plan, self._prefix))

    def on_step_begin(self, args: Any, state: Any, control: Any, optimizer: Any = None, **_: Any) -> None:
        if state.global_step == self._step and hasattr(optimizer, "train"):
            optimizer.train()  # a subclass's own `training_step` may not do so

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        step = state.global_step
        is_due = step % self._every == 0 if self._every else control.should_evaluate or control.should_save
        is_due = is_due or control.should_training_stop
        if not (is_due or control.should_evaluate):
            return
        trainer = _trainer_of(state)
        decides_best = self._decides_best(trainer)
        evaluates_now = step != self._step and (is_due or decides_best)
        if evaluates_now:
            self._evaluate(trainer)
        if not decides_best:
            return
        figure = self._figures.get(_best_metric(args))
        if figure is None:
            if evaluates_now and args.save_strategy == "best":
                control.should_save = True  # its figure is unknown, so it may be the best
            if control.should_evaluate:
                self._validate_without_ranking(trainer)
        elif not (control.should_evaluate or _validates_at_epoch_end(args, state)):
            # The trainer looks for a best model only after its own evaluation, which needs an `eval_dataset`.
            _keep_if_best(figure, args, state, control)

    on_epoch_end = on_step_end

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any = None, **_: Any) -> None:
        trainer = _trainer_of(state)
        if self._validating or _is_of_later_set(metrics, trainer.eval_dataset):
            return
        decides_best = self._decides_best(trainer)
        if not trainer.is_in_train or (decides_best and state.global_step != self._step):
            self._evaluate(trainer)
        if state.global_step == self._step:
            metrics.update(self._figures)
        if decides_best:
            metrics.setdefault(_best_metric(args), math.nan)  # NaN never wins. A missing key would raise

    def _validate_without_ranking(self, trainer: Any) -> None:
        """In place of the trainer's own evaluation, after which it would need the figure that is missing.

        Any stand-in for that would count against the patience of early stopping and of a scheduler.
        """
        trainer.control.should_evaluate = False
        self._validating = True
        with _keeping_loss_log(trainer), _only_warning("The validation failed", trainer.state.global_step):
            trainer.evaluate()
        self._validating = False

    def _evaluate(self, trainer: Any) -> None:
        step = trainer.state.global_step
        self._step, self._figures = step, {}
        with _only_warning("MvlmCallback could not evaluate", step):
            with _failing_together(trainer.args.world_size > 1):
                results = self._run(trainer)
                figures = flat_figures(results.summary.runs[0], self._prefix)
            if share := self._plan.settings.subset:
                figures[f"{self._prefix}_subset"] = share
            self.latest, self._figures = results, figures
            self._require_best_metric(trainer, figures)
        if not self._figures:
            free_models()  # the next step may need the memory that the failure left in use
            return
        with _keeping_loss_log(trainer), _only_warning("MvlmCallback could not log its figures", step):
            Trainer.log(trainer, dict(self._figures))  # TRL's own `log` would use up its running means

    def _run(self, trainer: Any) -> Results:
        # A schedule-free optimizer puts the trained weights into the model only now. As after the trainer's
        # own evaluation, they stay until the next step, so a checkpoint of this one has what was scored.
        if hasattr(trainer.optimizer, "eval"):
            trainer.optimizer.eval()
        state, step = trainer.state, trainer.state.global_step
        # After training, the weights may be those of the best step and not of the last.
        out = self._out if trainer.is_in_train else None
        if out and step and trainer.is_world_process_zero():
            _require_free(out)
        return evaluate_plan(
            trainer.model,
            self._plan,
            self._arguments(trainer),
            out=out,
            name=f"{Path(trainer.args.output_dir).resolve().name}/checkpoint-{step}",
            step=step,
            distributed=trainer.args.world_size > 1,
            training=Training.of(state.mvlm_training, vars(state)) if out else None,
        )

    def _arguments(self, trainer: Any) -> dict[str, Any]:
        arguments = {"processor": self._processor or trainer.processing_class, **self._model_args}
        if trainer.accelerator.native_amp:
            arguments.setdefault("autocast", "float16" if trainer.args.fp16 else "bfloat16")
        if self._template:
            arguments["chat_template"] = self._template
        return arguments

    def _decides_best(self, trainer: Any) -> bool:
        """Of several callbacks, the one with the longest prefix that fits does."""
        wanted = _best_metric(trainer.args)
        fitting = (prefix for prefix in _prefixes(trainer) if wanted.startswith(f"{prefix}_"))
        return max(fitting, key=len, default=None) == self._prefix

    def _require_best_metric(self, trainer: Any, names: Collection[str]) -> None:
        wanted = _best_metric(trainer.args)
        if self._decides_best(trainer) and wanted not in names:
            raise unknown("`metric_for_best_model`", wanted, names)


@contextmanager
def _only_warning(problem: str, step: int) -> Iterator[None]:
    """After step 0 an error is only logged, so that it cannot end the training."""
    try:
        yield
    except Exception as error:
        if not step:
            raise
        logger.warning("%s at step %d, and training goes on. %s", problem, step, _describe(error))


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


@contextmanager
def _keeping_loss_log(trainer: Any) -> Iterator[None]:
    """Any logging tells the trainer that the step is logged, and so its loss would be left out."""
    should_log = trainer.control.should_log
    yield
    trainer.control.should_log = should_log


class OtherProcessError(Exception):
    """Every process has been told of a failure in one."""


class _Failure:
    """What a failed process sends to the exchange at which the others wait. Unpickling it raises."""

    def __init__(self, message: str) -> None:
        self.message = message

    def __reduce__(self) -> tuple[Any, ...]:
        return _raise_failure, (self.message,)


def _raise_failure(message: str) -> NoReturn:
    raise OtherProcessError(message)


@contextmanager
def _failing_together(distributed: bool) -> Iterator[None]:
    """If one process fails, all do. Otherwise it would train on, and the others wait for its replies."""
    with in_callers_program(distributed) as ranks:
        try:
            yield
        except OtherProcessError:
            raise
        except Exception as error:
            with suppress(OtherProcessError):
                ranks.exchange(_Failure(f"process {ranks.index} failed with {_describe(error)}"))
            raise
        ranks.exchange(None)  # for a failure after the last exchange of the work itself


def _require_free(out: Path) -> None:
    """A run would wait for any other in its folder, and the training with it."""

    def refuse() -> NoReturn:
        raise InputError(f"Another run is using {out}.")

    with locked(out / REPLIES, refuse):
        pass


def _refuse_sharding(trainer: Any) -> None:
    if trainer.is_fsdp_enabled or trainer.is_fsdp_xla_enabled:
        raise InputError(SHARDED)
    if trainer.get_cp_size() * trainer.get_sp_size() > 1:
        raise InputError(
            "MvlmCallback does not work with context or sequence parallelism. Save checkpoints, and give "
            "those to `mvlm run`."
        )


def _is_of_later_set(metrics: Mapping[str, float], eval_dataset: Any) -> bool:
    """Early stopping counts each validation set whose metrics have its figure, so only the first gets any."""
    names = list(eval_dataset) if isinstance(eval_dataset, dict) else []
    return any(f"{_EVAL}{name}_runtime" in metrics for name in names[1:])


def _prefixes(trainer: Any) -> list[str]:
    callbacks = trainer.callback_handler.callbacks
    return [callback._prefix for callback in callbacks if isinstance(callback, MvlmCallback)]


def _best_metric(args: Any) -> str:
    return _EVAL + (args.metric_for_best_model or "").removeprefix(_EVAL)


def _validates_at_epoch_end(args: Any, state: Any) -> bool:
    """If so, the trainer must update the best figure itself, or early stopping would see no gain."""
    return bool(args.eval_strategy == "epoch" and state.epoch % 1 == 0 and state.epoch >= args.eval_delay)


def _keep_if_best(figure: float, args: Any, state: Any, control: Any) -> None:
    sign = 1 if args.greater_is_better else -1
    best = -math.inf if state.best_metric is None else sign * state.best_metric
    if sign * figure > best:
        state.best_metric = figure
        if args.save_strategy != "no":
            state.best_global_step = state.global_step
            control.should_save = True


def _trainer_of(state: Any) -> Any:
    """A callback is not given its trainer, which alone can log. It is the caller that owns this state."""
    frame = inspect.currentframe()
    while frame:
        caller = frame.f_locals.get("self")
        if isinstance(caller, Trainer) and caller.state is state:
            return caller
        frame = frame.f_back
    raise InputError("MvlmCallback works only as a callback of a transformers Trainer. Use `evaluate`.")


def _possible_names(plan: Plan, prefix: str) -> list[str]:
    """Those that `flat_figures` may give, for a check before there are any figures."""
    tasks = plan.load_tasks()
    benchmarks = ["", *(f"_{task.benchmark.name}" for task in tasks)]
    languages = [MULTILINGUAL, *(task.language.code for task in tasks)]
    suffixes = ["", "_gap", f"_{UNREAD}"]
    if plan.settings.method == LIKELIHOOD:
        for task in tasks:
            suffixes += [f"_{name}" for name in likelihood_metrics(task.benchmark, plan.settings.prompt)]
    parts = product(*map(dict.fromkeys, (benchmarks, languages, suffixes)))
    return [f"{prefix}{benchmark}_{language}{suffix}" for benchmark, language, suffix in parts]


def flat_figures(scored: ScoredRun, prefix: str) -> dict[str, float]:
    """Such as `{prefix}_pope_de_gap`. With no benchmark in its name, a figure is the mean of them all."""
    figures: dict[str, float] = {}
    shares: defaultdict[str, list[float]] = defaultdict(list)  # of full marks, one for each benchmark

    def add(benchmark: str, name: str, value: float, maximum: float) -> None:
        figures[f"{prefix}_{benchmark}_{name}"] = float(value)
        shares[name].append(value / maximum)

    for result in scored.results:
        benchmark, maximum = result.benchmark.name, full_marks(result.benchmark, result.metric)
        for language, score in result.scores.items():
            add(benchmark, language, score.value, maximum)
            add(benchmark, f"{language}_{UNREAD}", score.shares.get(UNREAD, math.nan), 1)
            for name, value in result.likelihood_scores(language).items():
                add(benchmark, f"{language}_{name}", value, 1)
            if gap := result.gaps.get(language):
                add(benchmark, f"{language}_gap", gap.value, maximum)
    # Only where every benchmark has the language, so that these can be compared with each other.
    complete = {name: values for name, values in shares.items() if len(values) == len(scored.results)}
    return {f"{prefix}_{name}": fmean(values) for name, values in complete.items()} | figures
