#!/usr/bin/env bash
# Trains whatever models are missing from runs/bench, and then runs every speed benchmark.
# Their results replace those in benchmarks/results.
set -euo pipefail
treebank=${1:?give TREEBANK=folder} other=${2:?give OTHER=folder} work=runs/bench
few=$work/data/train.trees text=$work/data/rest.txt test=$treebank/test.trees
results=benchmarks/results

[ -e $few ] || fewparse split "$treebank/train.trees" --train 55 -o $work/data
fewparse convert $few --to ptb -o $work/data/clean.trees
cat $text "${@:3}" > $work/data/lessons.txt
train() { [ -e "$work/$1" ] || fewparse "${@:2}" --tokenized -o "$work/$1"; }
train default train $few --from none --effort quick --text $text
train transformer distill $work/default --student transformer --text $work/data/lessons.txt
train bilstm distill $work/default --text $work/data/lessons.txt --set whole_trees=false

# These are only timed, and training does not change their speed.
unsupervised=(prpn on-lstm diora compound-pcfg neural-pcfg simple-pcfg)
for model in "${unsupervised[@]}"; do
  train "$model" train --model "$model" --set epochs=1 --text $work/data/train.txt
done
for peer in encoder benepar supar; do
  [ -e $work/$peer ] || .venv-peers/bin/python benchmarks/peers.py $peer train $work/$peer $work/data/clean.trees 15
done

rm -f $results/parsing.jsonl
python benchmarks/parsing.py "$test" $work/{default,transformer,bilstm} --bulk $text --peers $work \
  --record $results/parsing.jsonl
run() { python "benchmarks/$1.py" "${@:2}" | tee "$results/$1.txt"; }
run charts
run workers "$test"
run scoring "$test"
run tree_files "$treebank/train.trees"
run wide "$test" "$other/test.trees" $work/{bilstm,default} "${unsupervised[@]/#/$work/}"
run annotating $work/default "$test"
run keys $work/default "$treebank"
run models "$treebank/train.trees" --no-twins
python benchmarks/figures.py
