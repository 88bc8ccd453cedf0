title: GPM and local features on KTH, by Schuldt's split
protocol: kth_schuldt
methods:
  - gpm: {align: auto}
  - stip-svm
  - stip-plsa
