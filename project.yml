title: "spacy-wordrep-ner"
description: >
  Train a recogniser and build its wheel. To change a variable, name the folder too:
  `spacy project run train . --vars.corpus conll2002`

vars:
  # sample, conll2002, or your own labelled file or folder.
  corpus: "sample"
  # sample-pt, bosque, harem, or your own.
  portuguese_corpus: "sample-pt"
  # sample-tweets, or your own.
  tweets_corpus: "sample-tweets"
  # For your own corpus: a dev set (a tenth is held out without one), its language and its terms.
  dev: ""
  lang: ""
  terms: "not stated"
  # For a public corpus: a local copy or a mirror, in place of the download.
  source: ""
  recipe: "default"
  portuguese_recipe: "accurate"
  tweets_recipe: "tweets"
  # Raw text to induce from: a file or a folder. By default the sample corpus's own words.
  raw: ""
  name: "wordrep_ner"
  version: "0.1.0"
  # For `bundled`: see spacy_wordrep_ner/data/NOTICE.md.
  ancora: "assets/ancora-2.0"
  places: "assets/es_places.txt"

directories: ["assets", "training", "packages"]

workflows:
  all: [train, package]
  from-raw-text: [induce, train-induced]
  portuguese: [train-portuguese, package-portuguese]
  tweets: [train-tweets, package-tweets]

commands:
  - name: train
    help: "Train on vars.corpus, print the scores, and save to training/model."
    script:
      - 'python scripts/train.py "${vars.corpus}" training/model --recipe "${vars.recipe}" --dev "${vars.dev}" --lang "${vars.lang}" --terms "${vars.terms}" --source "${vars.source}"'
    outputs: ["training/model"]
    no_skip: true

  - name: package
    help: "Build the library's wheel and that of training/model in packages/."
    script:
      - 'python scripts/package.py training/model "${vars.name}" "${vars.version}"'
    deps: ["training/model"]
    no_skip: true

  - name: induce
    help: "Induce Brown clusters and word vectors from vars.raw."
    script:
      - 'python scripts/induce.py "${vars.raw}" training/induced'
    outputs: ["training/induced/brown.paths", "training/induced/vectors.bin"]
    no_skip: true

  - name: train-induced
    help: "Train on vars.corpus with the induced representations, and save to training/model."
    script:
      - 'python scripts/train.py "${vars.corpus}" training/model --recipe induced --set paths.brown=training/induced/brown.paths --set paths.vectors=training/induced/vectors.bin --dev "${vars.dev}" --lang "${vars.lang}" --terms "${vars.terms}" --source "${vars.source}"'
    deps: ["training/induced/brown.paths", "training/induced/vectors.bin"]
    outputs: ["training/model"]
    no_skip: true

  - name: train-portuguese
    help: "Train on vars.portuguese_corpus, stacked on the Spanish model."
    script:
      - 'python scripts/train.py "${vars.portuguese_corpus}" training/portuguese --recipe "${vars.portuguese_recipe}" --dev "${vars.dev}" --lang pt --terms "${vars.terms}" --source "${vars.source}"'
    outputs: ["training/portuguese"]
    no_skip: true

  - name: package-portuguese
    help: "Build the library's wheel and that of training/portuguese."
    script:
      - 'python scripts/package.py training/portuguese "${vars.name}" "${vars.version}"'
    deps: ["training/portuguese"]
    no_skip: true

  - name: train-tweets
    help: "Train on vars.tweets_corpus."
    script:
      - 'python scripts/train.py "${vars.tweets_corpus}" training/tweets --recipe "${vars.tweets_recipe}" --dev "${vars.dev}" --terms "${vars.terms}"'
    outputs: ["training/tweets"]
    no_skip: true

  - name: package-tweets
    help: "Build the library's wheel and that of training/tweets."
    script:
      - 'python scripts/package.py training/tweets "${vars.name}_tweets" "${vars.version}"'
    deps: ["training/tweets"]
    no_skip: true

  - name: paper
    help: "Rerun the nine rows of Copara et al.'s Table 6. Needs WORDREP_DATA: see benchmarks/README.md."
    script:
      - "python benchmarks/paper_table.py --trainer lbfgs"
    no_skip: true

  - name: bundled
    help: "Rebuild the bundled Spanish model from vars.ancora, vars.raw and vars.places."
    script:
      - 'python scripts/build_bundled.py --ancora "${vars.ancora}" --raw "${vars.raw}" --places "${vars.places}"'
    no_skip: true
