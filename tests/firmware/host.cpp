// Lets the tests stand in for the bus. It is C++, so it also shows that the header can be used from there.
#include "marcopolo.h"

extern "C" {
uint32_t (*on_read)(uintptr_t);
void (*on_write)(uintptr_t, uint32_t);

uint32_t marcopolo_io_read(uintptr_t address) { return on_read(address); }
void marcopolo_io_write(uintptr_t address, uint32_t value) { on_write(address, value); }
}

extern "C" marcopolo_result open_from_cpp(marcopolo_core *core, uintptr_t base) { return marcopolo_open(core, base); }
