"""`MvlmCallback`: evaluate while transformers' `Trainer` trains."""

import inspect
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from transformers import Trainer, TrainerCallback

from .api import Results, evaluate_plan, make_plan, refuse_slips, run_folder
from .backends.arguments import whole_number
from .backends.choose import memory_model
from .backends.distributed import in_callers_program
from .backends.hf.in_memory import SHARDED
from .pack.errors import InputError, unknown
from .pack.items import UNREAD
from .stats.estimates import full_marks
from .stats.summary import Block

_EVAL = "eval_"


class MvlmCallback(TrainerCallback):
    """Logs each language, the mean, the gaps and the unread shares to whatever the trainer reports to.

    It evaluates before the first step, after the last, and `every` so many steps, or by default whenever
    the trainer evaluates or saves. With `out`, each step is kept there as a run. The other arguments are
    those of `evaluate`, and `processor` is by default the trainer's `processing_class`.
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
        limit: int | None = None,
        max_new_tokens: int | None = None,
        **model_args: Any,
    ) -> None:
        refuse_slips(model_args, MvlmCallback)
        settings = {"data": data, "prompt": prompt, "golds": golds, "subset": subset, "blind": blind}
        self._make_plan = partial(make_plan, tasks, settings, limit, max_new_tokens)
        self._plan = self._make_plan()
        self._every = None if every is None else whole_number("every", every, most=10**15)
        self._prefix = _EVAL + (prefix or ("mvlm_blind" if self._plan.settings.blind else "mvlm"))
        self._processor, self._model_args = processor, model_args
        self._at_start, self._out = at_start, run_folder(out)
        self._step: int | None = None  # of this training, whose figures these are
        self._figures: dict[str, float] = {}
        self.latest: Results | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        trainer, self._step = _trainer_of(state), None
        self._plan = self._make_plan()  # every step is asked the data as it is now
        if trainer.is_fsdp_enabled or trainer.is_fsdp_xla_enabled:
            raise InputError(SHARDED)
        if trainer.get_cp_size() * trainer.get_sp_size() > 1:
            raise InputError(
                "MvlmCallback does not work with context or sequence parallelism. Save checkpoints, and give "
                "those to `mvlm run`."
            )
        if _prefixes(trainer).count(self._prefix) > 1:
            raise InputError("Two MvlmCallbacks would log under the same names. Give one a `prefix`.")
        if self._at_start and not state.global_step:
            self._measure(trainer)
        else:
            # What is wrong with the model, the processor or the data must not wait for hours of training.
            with in_callers_program(together=False):
                memory_model(trainer.model, **self._arguments(trainer)).info()
                self._plan.load()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        step = state.global_step
        is_due = step % self._every == 0 if self._every else control.should_evaluate or control.should_save
        if step == self._step or not (is_due or control.should_training_stop):
            return
        trainer = _trainer_of(state)
        self._measure(trainer)
        # The trainer looks for a best model only after its own evaluation, which needs an `eval_dataset`.
        if self._decides_best(trainer) and not control.should_evaluate:
            _keep_if_best(self._figures[_best_metric(args)], args, state, control)

    on_epoch_end = on_step_end

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any = None, **_: Any) -> None:
        trainer = _trainer_of(state)
        if not trainer.is_in_train or (self._decides_best(trainer) and state.global_step != self._step):
            self._measure(trainer)
        elif state.global_step != self._step:
            return
        metrics.update(self._figures)

    def _decides_best(self, trainer: Any) -> bool:
        """Of several callbacks, the one with the longest prefix that fits does."""
        wanted = _best_metric(trainer.args)
        fitting = (prefix for prefix in _prefixes(trainer) if wanted.startswith(f"{prefix}_"))
        return max(fitting, key=len, default=None) == self._prefix

    def _arguments(self, trainer: Any) -> dict[str, Any]:
        return {"processor": self._processor or trainer.processing_class, **self._model_args}

    def _measure(self, trainer: Any) -> None:
        step = trainer.state.global_step
        name = f"{Path(trainer.args.output_dir).resolve().name}/checkpoint-{step}"
        # After training, the weights may be those of the best step and not of the last.
        out = self._out if trainer.is_in_train else None
        arguments, together = self._arguments(trainer), trainer.args.world_size > 1
        self.latest = evaluate_plan(
            trainer.model, self._plan, arguments, out, name, step, distributed=together
        )
        self._step, self._figures = step, flat_figures(self.latest.summary.blocks[0], self._prefix)
        if share := self._plan.settings.subset:
            self._figures[f"{self._prefix}_subset"] = share
        if self._decides_best(trainer) and _best_metric(trainer.args) not in self._figures:
            raise unknown("`metric_for_best_model`", _best_metric(trainer.args), self._figures)
        should_log = trainer.control.should_log
        Trainer.log(trainer, dict(self._figures))  # TRL's own `log` would use up its running means
        trainer.control.should_log = should_log  # which logging resets, and so the loss would be left out


def _prefixes(trainer: Any) -> list[str]:
    return [it._prefix for it in trainer.callback_handler.callbacks if isinstance(it, MvlmCallback)]


def _best_metric(args: Any) -> str:
    return _EVAL + (args.metric_for_best_model or "").removeprefix(_EVAL)


def _keep_if_best(figure: float, args: Any, state: Any, control: Any) -> None:
    sign = 1 if args.greater_is_better else -1
    if sign * figure > (-math.inf if state.best_metric is None else sign * state.best_metric):
        state.best_metric = figure
        if args.save_strategy != "no":
            state.best_global_step, control.should_save = state.global_step, True


def _trainer_of(state: Any) -> Any:
    """A callback is not given its trainer, which alone can log. It is the caller that owns this state."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if isinstance(caller := frame.f_locals.get("self"), Trainer) and caller.state is state:
            return caller
    raise InputError("MvlmCallback works only as a callback of a transformers Trainer. Use `evaluate`.")


def flat_figures(block: Block, prefix: str) -> dict[str, float]:
    """Such as `{prefix}_pope_de_gap`. With no benchmark in its name, a figure is the mean of them all."""
    figures: dict[str, float] = {}
    across: defaultdict[str, list[float]] = defaultdict(list)
    for line in block.lines:
        most = full_marks(line.benchmark, line.metric)
        for language, score in line.scores.items():
            own = {
                language: (score.value, most),
                f"{language}_{UNREAD}": (score.shares.get(UNREAD, math.nan), 1),
            }
            if gap := line.gaps.get(language):
                own[f"{language}_gap"] = gap.value, most
            for name, (value, whole) in own.items():
                figures[f"{prefix}_{line.benchmark.name}_{name}"] = float(value)
                across[name].append(value / whole)
    # Only where every benchmark has the language, so that these can be compared with each other.
    means = {f"{prefix}_{name}": fmean(it) for name, it in across.items() if len(it) == len(block.lines)}
    return means | figures
