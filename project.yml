title: "spacy-wordrep-ner"
description: >
  Train a recogniser and build its wheel. To change a variable, name the folder too:
  `spacy project run train . --vars.corpus conll2002`

vars:
  # Each workflow has a sample. Or conll2002, bosque, harem, or your own labelled file or folder.
  corpus: "sample"
  # For your own corpus: a dev set (a tenth is held out without one), its language and its terms.
  dev: ""
  lang: ""
  terms: "not stated"
  # For a public corpus: a local copy or a mirror, in place of the download.
  source: ""
  # By default the workflow's own.
  recipe: ""
  # A vectors file or a spaCy pipeline, for a recipe that takes one.
  vectors: ""
  # Raw text to induce from: a file or a folder. By default the sample corpus's own words.
  raw: ""
  name: "wordrep_ner"
  version: "0.1.0"
  # For `bundled`: the folder of corpora that docs/model-card.md lists.
  data: "assets/data"
  # For `bundled`: how many words the teacher labels.
  words: 2800000

directories: ["assets", "training", "packages"]

workflows:
  all: [train, package]
  from-raw-text: [induce, train-induced]
  portuguese: [train-portuguese, package-portuguese]
  tweets: [train-tweets, package-tweets]
  bundled: [bundled-tables, bundled-gather, bundled-label, bundled-encoder, bundled-details]

commands:
  - name: train
    help: "Train on vars.corpus, print the scores, and save to training/model."
    script:
      - 'python scripts/train.py "${vars.corpus}" training/model --recipe "${vars.recipe}" --dev "${vars.dev}" --lang "${vars.lang}" --terms "${vars.terms}" --source "${vars.source}" --vectors "${vars.vectors}"'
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
      - 'python scripts/induce.py "${vars.raw}" training/induced "${vars.lang}"'
    outputs: ["training/induced/brown.paths", "training/induced/vectors.bin"]
    no_skip: true

  - name: train-induced
    help: "Train on vars.corpus with the induced representations, and save to training/model."
    script:
      - 'python scripts/train.py "${vars.corpus}" training/model --recipe induced --brown training/induced/brown.paths --vectors training/induced/vectors.bin --dev "${vars.dev}" --lang "${vars.lang}" --terms "${vars.terms}" --source "${vars.source}"'
    deps: ["training/induced/brown.paths", "training/induced/vectors.bin"]
    outputs: ["training/model"]
    no_skip: true

  - name: train-portuguese
    help: "Train on vars.corpus in Portuguese."
    script:
      - 'python scripts/train.py "${vars.corpus}" training/portuguese --workflow portuguese --recipe "${vars.recipe}" --dev "${vars.dev}" --lang "${vars.lang}" --terms "${vars.terms}" --source "${vars.source}" --vectors "${vars.vectors}"'
    outputs: ["training/portuguese"]
    no_skip: true

  - name: package-portuguese
    help: "Build the library's wheel and that of training/portuguese."
    script:
      - 'python scripts/package.py training/portuguese "${vars.name}" "${vars.version}"'
    deps: ["training/portuguese"]
    no_skip: true

  - name: train-tweets
    help: "Train on vars.corpus as tweets."
    script:
      - 'python scripts/train.py "${vars.corpus}" training/tweets --workflow tweets --recipe "${vars.recipe}" --dev "${vars.dev}" --lang "${vars.lang}" --terms "${vars.terms}" --source "${vars.source}" --vectors "${vars.vectors}"'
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

  - name: bundled-tables
    help: "Rebuild the bundled word tables, and induce the clusters that the encoder starts from."
    script:
      - 'python scripts/bundled/build.py tables "${vars.data}"'
    outputs: ["training/bundled/induced.paths"]

  - name: bundled-gather
    help: "Prepare the labelled text that needs no teacher, and what is known of each word."
    script:
      - 'python scripts/bundled/build.py gather "${vars.data}"'
    deps: ["training/bundled/induced.paths", "assets/written"]
    outputs: ["training/bundled/prior.npz"]

  - name: bundled-teacher
    help: "Fine-tune XLM-R again, and replace assets/teacher. A stopped run goes on."
    script:
      - 'python scripts/bundled/build.py teacher "${vars.data}"'
    no_skip: true

  - name: bundled-label
    help: "Choose raw paragraphs and label them with the teacher. A stopped run goes on."
    script:
      - 'python scripts/bundled/build.py label "${vars.data}" --words ${vars.words}'
    deps: ["assets/teacher"]
    outputs: ["training/bundled/labelled/teacher.bin"]

  - name: bundled-encoder
    help: "Train the encoder, and write the bundled model. A stopped run goes on."
    script:
      - 'python scripts/bundled/build.py encoder "${vars.data}"'
    deps: ["training/bundled/labelled", "training/bundled/prior.npz"]
    no_skip: true

  - name: bundled-details
    help: "Train the model for details, which reads the lexicon of the one just written."
    script:
      - 'python scripts/bundled/build.py details "${vars.data}"'
    deps: ["training/bundled/labelled"]
    no_skip: true
