# The dissertation's tables and figures, and the configs whose results fill them. One whose
# number has an ending is shown beside the table of that number.
"4.1": {title: "Table 4.1. Protocol I: train on PIE, test on PIE", configs: [pie_protocol1, pie_protocol1_swapped]}
"4.2": {title: "Table 4.2. Protocol II: train on Extended Yale B, test on PIE", configs: [pie_protocol2, pie_protocol2_swapped]}
"4.3": {title: "Table 4.3. Protocol III: train on Extended Yale B, test on Yale B", configs: [yaleb_protocol3, yaleb_protocol3_swapped]}
"4.4": {title: "Table 4.4. Protocol IV: train on PIE, test on all of Yale B", configs: [yaleb_protocol4, yaleb_protocol4_swapped]}
"4.7":
  title: Figure 4.7. The average of tables 4.1 to 4.4
  configs: [pie_protocol1, pie_protocol2, yaleb_protocol3, yaleb_protocol4]
  average: only
  bars: [average]
"4.8":
  title: Figure 4.8. The order of the lights
  configs: [yaleb_ordering, yaleb_ordering_swapped]
  bars: [protocol3, protocol4]
"5.2.3": {title: Section 5.2.3. Adaptive against fixed neighbours, configs: [feret_neighbours], quote_others: no}
"5.3": {title: Figure 5.3. The number of neighbours on FERET, configs: [feret_k], quote_others: no}
"5.1":
  title: Table 5.1. FERET
  configs: [feret_fb, feret_fc, feret_dup1, feret_dup2, feret_plus, feret_rivals, feret_trained]
  omit: [brute-force, tangent-one-sided, tangent-two-sided]
  bars: [dup1, dup2]
  figure: "5.7"
"5.8": {title: Figure 5.8. Single features on FERET, configs: [feret_features], quote_others: no}
"5.2":
  title: Table 5.2. GRM against brute force and tangent distances on FERET
  configs: [feret_baselines]
  quote_others: no
"6.1":
  title: Table 6.1 and figure 6.5. Cambridge gestures
  configs: [cambridge, cambridge_plus, cambridge_rivals]
  average: also
  bars: [set1, set2, set3, set4, average]
  figure: "6.4"
  aliases: ["6.5"]
"6.7":
  title: Figure 6.7. KTH by Schuldt's split
  configs: [kth_schuldt_hand]
  average: also
  per_class: average
  confusions_from: [kth_schuldt_hand, kth_small_schuldt_hand]
  confusions:  # percent of each true class; the columns are in the order of the rows
    gpm:
      walking: [97.9, 0, 2.1, 0, 0, 0]
      jogging: [0, 100, 0, 0, 0, 0]
      running: [4.8, 2.1, 91.0, 0, 2.1, 0]
      boxing: [0, 0, 0, 97.2, 2.8, 0]
      handclapping: [0, 0, 0, 0, 100, 0]
      handwaving: [0, 0, 0, 0.7, 10.4, 89.6]
    gm:
      walking: [63.2, 34.7, 2.1, 0, 0, 0]
      jogging: [0.7, 94.4, 4.9, 0, 0, 0]
      running: [0, 39.6, 58.3, 2.1, 0, 0]
      boxing: [0, 0, 0, 100, 0, 0]
      handclapping: [0, 0, 0, 1.4, 97.2, 1.4]
      handwaving: [0, 0, 0, 1.4, 4.9, 93.8]
    bof-svm:
      walking: [99.0, 1.0, 0, 0, 0, 0]
      jogging: [4.0, 89.0, 7.0, 0, 0, 0]
      running: [1.0, 19, 80.0, 0, 2.8, 0]
      boxing: [0, 0, 0, 97.0, 0, 3.0]
      handclapping: [0, 0, 0, 5.0, 95.0, 0.7]
      handwaving: [0, 0, 0, 0, 9.0, 91.0]
    lf-svm:
      walking: [83.8, 16.2, 0, 0, 0, 0]
      jogging: [22.9, 60.4, 16.7, 0, 0, 0]
      running: [6.3, 38.9, 54.9, 0, 0, 0]
      boxing: [0.7, 0, 0, 97.9, 0.7, 0.7]
      handclapping: [1.4, 0, 0, 35.4, 59.7, 3.5]
      handwaving: [0.7, 0, 0, 20.8, 4.9, 73.6]
"6.7-auto":
  title: Beside figure 6.7. KTH with automatic alignment
  configs: [kth_schuldt, kth_schuldt_plus, kth_schuldt_rivals]
  average: also
  per_class: average
"6.7-small":
  title: Beside figure 6.7. A reduced copy of KTH
  configs: [kth_small_schuldt]
  average: also
  per_class: average
"6.7-small-hand":
  title: Beside figure 6.7. The reduced copy with Lui's boxes and frame counts, which read the label
  configs: [kth_small_schuldt_hand]
  average: also
  per_class: average
"6.7-small-without-s2":
  title: Beside figure 6.7. The reduced copy without scenario 2
  configs: [kth_small_schuldt_without_s2]
  average: also
"6.2":
  title: Table 6.2. KTH, leaving one out
  configs: [kth_loo_hand]
  per_class: person
"6.2-auto":
  title: Beside table 6.2. KTH with automatic alignment
  configs: [kth_loo, kth_loo_plus, kth_loo_rivals]
  per_class: person
"6.2-small":
  title: Beside table 6.2. A reduced copy of KTH
  configs: [kth_small_loo]
  per_class: person
"6.2-small-hand":
  title: Beside table 6.2. The reduced copy with Lui's boxes and frame counts, which read the label
  configs: [kth_small_loo_hand]
  per_class: person
"6.2-windows":
  title: Beside table 6.2. The actions, from the sizes of Lui's windows alone
  configs: [kth_windows]
  per_class: person
