# The name that each source column gets in the history. The runner must agree with the macros on this,
# for stubs and for adopt.
stored:
  id: id
  valid_from: src_valid_from
  VALID_TO: SRC_VALID_TO
  Indicator: src_Indicator
  ındicator: ındicator
  _elt_x: src__elt_x
  _ELT_Y: SRC__ELT_Y
  _eltx: _eltx
  valid_from_2: valid_from_2

# Which of the source's `columns` a `name` in a setting refers to.
paired:
  - {name: Code, columns: [Code, v], means: Code}
  - {name: CODE, columns: [Code, v], means: Code}
  - {name: ÉTÉ, columns: [été, v], means: été}
  - {name: ete, columns: [été, v], means: null}
  - {name: STRASSE, columns: [straße, v], means: null}
  - {name: order_id, columns: [order id, v], means: null}
  - {name: é, columns: [É, é], means: é}
  - {name: éÉ, columns: [Éé, éé], means: null}
