protocol: weizmann
methods: [gpm, gm, dcc, euclidean, correlation]
parameters:
  align: auto
  short: loop  # these movements repeat
