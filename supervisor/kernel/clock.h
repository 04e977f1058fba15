/* The clock for deadlines. */
#pragma once

/* Monotonic. */
long now_ms(void);
long now_us(void);
/* The CPU time that the calling thread has used. */
long thread_time_ms(void);
