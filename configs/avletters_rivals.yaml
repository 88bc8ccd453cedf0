title: GPM and local features on AVLetters
protocol: avletters
splits: [repetition]
methods:
  - gpm
  - gpm-all-angles: {method: gpm, all_angles: yes}
  - stip-svm
  - stip-plsa
