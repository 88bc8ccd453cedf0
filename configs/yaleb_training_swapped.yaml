title: The training set of protocol III, with probe and gallery swapped
protocol: yaleb_training
methods:
  - csq-swapped: {method: csq, swap: yes}
  - cghp-swapped: {method: cghp, swap: yes}
  - novelty-swapped: {method: novelty, swap: yes}
parameters:
  size: 42x48
leaderboard: no
