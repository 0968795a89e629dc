#!/usr/bin/env bash
# Trains whatever models are missing from runs/bench, and then runs every speed benchmark.
set -euo pipefail
treebank=${1:?give TREEBANK=folder} other=${2:?give OTHER=folder} work=runs/bench
few=$work/data/train.trees text=$work/data/rest.txt test=$treebank/test.trees

[ -e $few ] || fewparse split "$treebank/train.trees" --train 55 -o $work/data
[ -e $work/clean.trees ] || fewparse convert $few --to ptb -o $work/clean.trees
train() { [ -e "$work/$1" ] || fewparse "${@:2}" --text $text --tokenized -o "$work/$1"; }
train default train $few --from none
train student distill $work/default
train small-student distill $work/default --set layers=1 --set width=256 --set steps=6000
train scratch train $few --encoder scratch --effort quick
unsupervised=(prpn on-lstm diora compound-pcfg neural-pcfg simple-pcfg)
for model in "${unsupervised[@]}"; do train "$model" train --model "$model" --effort quick; done
for peer in benepar supar; do
  [ -e $work/$peer ] || .venv-peers/bin/python benchmarks/peers.py $peer train $work/$peer $work/clean.trees
done

python benchmarks/parsing.py "$test" $work/{default,student,small-student} --bulk $text --peers $work
python benchmarks/wide.py "$test" "$other/test.trees" $work/{default,student,scratch} "${unsupervised[@]/#/$work/}"
python benchmarks/annotating.py $work/default "$test"
python benchmarks/keys.py $work/default "$(dirname "$test")"
python benchmarks/charts.py
python benchmarks/scoring.py "$test"
python benchmarks/tree_files.py "$treebank/train.trees"
python benchmarks/models.py "$treebank/train.trees"
python benchmarks/workers.py "$test"
