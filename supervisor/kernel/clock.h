/* The clock for deadlines. */
#pragma once

/* Monotonic. */
long now_ms(void);
long now_us(void);
