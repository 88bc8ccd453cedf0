title: GPM and local features on AVLetters
protocol: avletters
splits: [repetition]
methods:
  - gpm
  - stip-svm
  - stip-plsa
