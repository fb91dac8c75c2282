// The loop of a kernel that for_each_cell() launches. A work-group takes a strip: a range of one row whose
// cells share their spacing. A CPU's compiler vectorises this plain loop, but often not a loop over
// work-items.
#pragma once
#include "execution/work_group.cl"

INLINE int get_strip_bits(Shape shape) { return min(shape.spacing_shift, DEVICE_IS_CPU ? 30 : 9); }
INLINE int get_strip_start(Shape shape) { return (int)get_group_id(0) << get_strip_bits(shape); }
INLINE int get_strip_end(Shape shape) {
  return min(get_strip_start(shape) + (1 << get_strip_bits(shape)), shape.column_count);
}

INLINE Spacing get_strip_spacing(Shape shape, global const Spacing* spacings) {
  return get_spacing(shape, spacings, get_strip_start(shape), shape.interior_rows.top + get_group_id(1));
}

// Runs the next statement for each cell of the strip, with x, y and cell declared. No iteration may read what
// another writes.
#define EACH_CELL(shape) INDEPENDENT STRIP_LOOP(shape)
// The same for a statement whose values are all bytes.
#define EACH_BYTE_CELL(shape) INDEPENDENT_BYTES STRIP_LOOP(shape)
#define STRIP_LOOP(shape) RANGE_LOOP(shape, get_strip_start(shape), get_strip_end(shape))
#define RANGE_LOOP(shape, first_column, last_column)                                      \
  for (long x = (first_column) + LOCAL_ID, y = shape.interior_rows.top + get_group_id(1), \
            strip_last = (last_column), cell = get_cell_index(shape, x, y);               \
       x < strip_last; x += LOCAL_SIZE, cell += LOCAL_SIZE)
