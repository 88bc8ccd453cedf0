title: GPM, DCC and local features on KTH, by Schuldt's split
protocol: kth_schuldt
methods:
  - gpm: {align: auto, short: loop}
  - dcc: {align: auto, short: loop}
  - stip-svm
  - stip-plsa
  - bof-svm
  - lf-svm
