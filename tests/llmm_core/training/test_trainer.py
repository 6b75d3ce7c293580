from dataclasses import replace

import numpy as np
import pytest

from llmm_core.models.settings import GmdSettings
from llmm_core.progress import finish
from llmm_core.training.criterion import error_rate
from llmm_core.training.discriminative import Initialise, Optimise, Split
from llmm_core.training.generative import Convert, FitGmd
from llmm_core.training.objective import Objective
from llmm_core.training.optimisers import Lbfgs, RProp
from llmm_core.training.settings import TrainingSettings
from llmm_core.training.splitting import split_densities
from llmm_core.training.stage import Learner
from llmm_core.training.step import SPLIT, Steering
from llmm_core.training.trainer import Fold, Step, Trainer

START = [FitGmd(GmdSettings(), 2), Convert()]


def learner_of(corpus):
    return Learner(corpus, np.random.default_rng(0))


def steps_of(trainer, schedule):
    return [step for step in trainer.run(schedule) if isinstance(step, Step)]


def test_steps_are_numbered_marked_and_improve_on_the_gaussians(reference):
    corpus, test = (reference.clusters(60, 4, seed=seed) for seed in (0, 1))
    fold = Fold(learner_of(corpus.subset(slice(40))), corpus.subset(slice(40, None)))
    steps = steps_of(
        Trainer(learner_of(corpus), [fold], test), [*START, Optimise(TrainingSettings(steps=30))]
    )
    assert [step.number for step in steps] == list(range(33))
    assert [step.event for step in steps[:4]] == ["one Gaussian", "split", "LLMM", ""]
    assert steps[-1].criterion > steps[2].criterion
    for step in steps[::8]:
        assert step.errors == {
            "train": error_rate(step.model.scores(corpus), corpus.truth),
            "validation": error_rate(
                step.fold_models[0].scores(fold.held_out), fold.held_out.truth
            ),
            "test": error_rate(step.model.scores(test), test.truth),
        }


@pytest.mark.parametrize("patches", [4, 40, 400])
def test_a_start_is_never_too_sure_and_keeps_its_decisions(reference, patches):
    corpus = reference.clusters(60, patches)
    # Some labels that the Gaussians cannot explain, so that they make mistakes.
    corpus = replace(corpus, truth=np.concatenate([corpus.truth[:50], 1 - corpus.truth[50:]]))
    exact, tempered = (
        finish(Trainer(learner_of(corpus)).run([START[0], Convert(scale=scale)]))
        for scale in (1, None)
    )
    assert tempered.criterion >= exact.criterion
    assert tempered.criterion > -len(corpus) * np.log(corpus.choices)
    assert (tempered.model.scores(corpus).argmax(1) == exact.model.scores(corpus).argmax(1)).all()


def test_fold_models_and_test_images_do_not_change_the_model(reference):
    corpus, schedule = reference.clusters(), [*START, Optimise(TrainingSettings(steps=10))]
    fold = Fold(learner_of(corpus.subset(slice(20))), corpus.subset(slice(20, None)))
    alone = finish(Trainer(learner_of(corpus)).run(schedule))
    watched = finish(Trainer(learner_of(corpus), [fold], reference.clusters(seed=1)).run(schedule))
    assert (alone.model.parameters() == watched.model.parameters()).all()


def test_early_stopping_returns_to_the_best_validation_step(reference):
    learner = learner_of(reference.clusters(20, 3))
    trainer = Trainer(learner, [Fold(learner, reference.clusters(200, 3, seed=1))], patience=15)
    training = TrainingSettings(steps=500, optimiser=RProp(largest_step=1))
    *steps, last = steps_of(trainer, [Initialise(1), Optimise(training)])
    best = min(steps[1:], key=lambda step: step.errors["validation"])
    assert len(steps) == best.number + 16
    assert last.model is best.model is learner.model


@pytest.mark.parametrize("optimiser", [RProp(), Lbfgs()])
def test_falsifying_reports_the_criterion_on_all_images(reference, optimiser):
    corpus = reference.clusters(60, 4)
    training = TrainingSettings(optimiser=optimiser, steps=12, falsify_every=2, falsify_share=0.2)
    last = finish(Trainer(learner_of(corpus)).run([*START, Optimise(training)]))
    fresh = Objective(last.model, corpus, training)
    assert last.criterion == pytest.approx(fresh.value(fresh.at(last.model.parameters())))


def test_falsifying_all_images_is_plain_training(reference):
    def trained(**falsifying):
        schedule = [*START, Optimise(TrainingSettings(steps=12, **falsifying))]
        return finish(
            Trainer(learner_of(reference.clusters(60, 4))).run(schedule)
        ).model.parameters()

    assert (trained(falsify_every=1, falsify_share=1) == trained()).all()
    assert (trained(falsify_every=1, falsify_share=0.1) != trained()).any()


@pytest.mark.parametrize("soft", [False, True])
def test_a_split_by_zero_changes_no_score(reference, soft):
    model, corpus = reference.problem("diagonal", soft)
    random = np.random.default_rng(0)
    split = model.with_mixtures(lambda part: split_densities(part, corpus, 0, 7, random))
    assert split.parts[0].live.tolist() == [6, 7, 7]
    np.testing.assert_allclose(split.scores(corpus), model.scores(corpus))


def test_after_three_splits_without_training_all_densities_have_patches(reference):
    corpus = reference.clusters(100)
    last = finish(Trainer(learner_of(corpus)).run([Initialise(1), Split(), Split(), Split()]))
    alignment = last.model.parts[0].totals(corpus.bags[0], align=True).alignment
    assert [len(np.unique(own)) for own in alignment] == [8, 8]


def test_a_random_start_is_not_saturated_and_trains(reference):
    corpus = reference.clusters(patches=400)
    steps = steps_of(
        Trainer(learner_of(corpus)), [Initialise(4, True), Optimise(TrainingSettings(steps=30))]
    )
    assert steps[0].criterion > -3 * len(corpus)
    assert steps[-1].errors["train"] == 0


def test_classes_with_unequal_densities_train_and_leave_the_padding_alone(reference):
    model, corpus = reference.problem()
    learner = replace(learner_of(corpus), model=model)
    last = finish(Trainer(learner).run([Optimise(TrainingSettings(steps=20, regularisation=0.1))]))
    assert np.isfinite(last.model.parameters()).all()
    assert not last.model.parts[0].weights[0, 3].any()


def test_showing_each_step_of_em_changes_nothing_that_is_learned(reference):
    corpus = reference.clusters(60, 4, seed=0)
    schedule = [FitGmd(GmdSettings(iterations=3), 2), Convert()]
    plain, shown = (
        steps_of(Trainer(learner_of(corpus), steering=Steering(interim_steps=each)), schedule)
        for each in (False, True)
    )
    notes = ["", SPLIT, *(f"EM step {done} of 3" for done in (1, 2, 3)), ""]
    assert [step.note for step in shown] == notes
    assert [len(step.gaussians[0][0]) for step in shown[:-1]] == [1, 2, 2, 2, 2]
    assert [step.errors for step in shown if step.event] == [step.errors for step in plain]
    assert np.array_equal(shown[-1].model.parameters(), plain[-1].model.parameters())


@pytest.mark.parametrize("patience", [None, 2])
def test_a_training_that_nobody_watches_ends_with_the_same_step(reference, patience):
    corpus, schedule = reference.clusters(60, 4), [*START, Optimise(TrainingSettings(steps=20))]

    def trained(watched):
        fold, seen = Fold(learner_of(corpus.subset(slice(40))), corpus.subset(slice(40, None))), []
        steering = Steering(watched=watched)
        trainer = Trainer(learner_of(corpus), [fold], patience=patience, steering=steering)
        last = finish(trainer.run(schedule), seen.append)
        return last, sum(isinstance(each, Step) for each in seen)

    (watched, all_steps), (alone, steps) = trained(True), trained(False)
    assert steps < all_steps and (steps == 0) == (patience is None)
    assert (alone.number, alone.criterion, alone.errors) == (
        watched.number,
        watched.criterion,
        watched.errors,
    )
    assert (alone.model.parameters() == watched.model.parameters()).all()
    assert (alone.held_out[0] == watched.held_out[0]).all()
