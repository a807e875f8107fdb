"""Text that explains a decoding decision. A stage without its own message gets a generic one."""

from playground.decoding.traces.decision import Decision
from playground.decoding.traces.effects import StageEffect, Tie
from playground_ui import t
from playground_ui.widgets import formats, labels, markup
from playground_ui.widgets.markup import Markup


def format_short_percent(probability: float) -> str:
    """Format `probability` as a percentage that is short enough to label a bar."""
    if not 0 < probability < 0.0995:
        return formats.format_percent(probability, 0)
    return formats.format_percent(probability, 1 if probability >= 0.001 else 2)


def format_precise_percent(probability: float) -> str:
    """Format `probability` as a percentage with three significant digits."""
    if probability >= 0.1:
        return formats.format_percent(probability)
    return f"{formats.format_number(100 * probability)}%"


def describe_effect(
    effect: StageEffect, decision: Decision, has_rule_description: bool = True
) -> str:
    """Describe where a stage truncated the candidates and why, or how else it changed them.

    With `has_rule_description`, a generic message is followed by the stage's own description.
    """
    stage = effect.stage
    placeholders = {
        **{
            name: labels.format_knob_value(value) for name, value in stage.get_knob_values().items()
        },
        "name": labels.format_method_name(stage),
        "given": formats.format_count(effect.input_count),
        "kept": formats.format_count(effect.kept_count),
        "removed": formats.format_count(effect.input_count - effect.kept_count),
        "above": formats.format_count(effect.removed_head_count),
        "moved": formats.format_count(len(effect.targets)),
        "top": format_precise_percent(effect.input_max_probability),
        "top_after": format_precise_percent(effect.output_max_probability),
        "first_cut": format_precise_percent(effect.first_removed_probability or 0),
        "entropy": formats.format_fixed(effect.entropy, 2),
        "adapted": formats.format_fixed(effect.adapted_value, 2),
        "state": formats.format_fixed(
            decision.draw_record.feedback_state if decision.draw_record else None, 2
        ),
    }
    class_name = type(stage).__name__
    try:
        return t(f"step.why.{effect.outcome}.{class_name}", **placeholders)
    except KeyError:
        generic_text = t(f"step.why.{effect.outcome}.any", **placeholders)
    if has_rule_description and effect.outcome in ("cut", "band", "reorder", "reweight", "idle"):
        return " ".join([generic_text, t("step.why.rule", about=t(f"methods.{class_name}.about"))])
    return generic_text


def describe_tie(split_tie: Tie | None) -> Markup:
    """Describe a tie that the cutoff splits. The result is empty if `split_tie` is None."""
    if split_tie is None:
        return Markup()
    return markup.join_html([" ", t("step.tie", **split_tie._asdict())])


def explain_decision(decision: Decision) -> Markup:
    """Explain a beam step, or the decisive stage and any stage that reorders the survivors."""
    if decision.draw_record is None:
        fates = [candidate.fate for candidate in decision.beam_candidates]
        kept_count, finished_count = fates.count("kept"), fates.count("finished")
        case = "running" if not finished_count else "both" if kept_count else "finished"
        line = t(
            f"step.why.beam.{case}",
            kept=kept_count,
            finished=finished_count,
            here=decision.survivor_count,
        )
        return markup.join_html([line, describe_tie(decision.beam_tie)])
    if (effect := decision.decisive_effect) is None:
        return markup.join_html([t("step.why.plain")])
    reorder_effects = [
        other_effect
        for other_effect in decision.effects
        if other_effect.outcome == "reorder" and other_effect != effect
    ]
    return markup.join_html(
        [
            _describe_named_effect(stage_effect, decision)
            for stage_effect in (effect, *reorder_effects)
        ],
        " ",
    )


def describe_survivors(decision: Decision) -> str:
    """Describe how many candidates survive, and their probability mass."""
    mass = format_short_percent(decision.survivor_mass)
    return t(
        "step.survivors", kept=decision.survivor_count, given=decision.candidate_count, mass=mass
    )


def describe_outcome(decision: Decision, is_leader: bool) -> Markup:
    """Describe the survivors, the selected token and, for a leader, a differing appended token."""
    parts: list[str] = [
        Markup("<b>{}</b>").format(describe_survivors(decision)),
        _describe_selection(decision),
    ]
    if is_leader and decision.token is not None and decision.token != decision.selected_token:
        label = t("step.pick.forced" if decision.is_forced else "step.pick.held")
        appended_chip = (
            markup.create_chip(decision.token, "forced")
            if decision.is_forced
            else markup.create_chip(decision.token)
        )
        parts += [label, appended_chip]
    return markup.join_html(parts, " ")


def _describe_named_effect(effect: StageEffect, decision: Decision) -> Markup:
    """Describe `effect`, prefixed with its stage's name if the strategy has several stages."""
    line, name = describe_effect(effect, decision), labels.format_method_name(effect.stage)
    is_unambiguous = len(decision.effects) == 1 or name in line
    return markup.join_html(
        [line if is_unambiguous else f"{name}: {line}", describe_tie(effect.tie)]
    )


def _describe_selection(decision: Decision) -> Markup:
    if decision.selected_token is None:
        return Markup('<span class="step-alarm">{}</span>').format(t("step.pick.banned"))
    if decision.draw_record is None or decision.survivor_count == 1:
        label = t("step.pick.search" if decision.draw_record is None else "step.pick.only")
    else:
        label = t("step.pick.draw", number=f"{int(decision.draw_record.uniform * 100) / 100:.2f}")
    return markup.join_html([label, markup.create_chip(decision.selected_token, "marked")], " ")
