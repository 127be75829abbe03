/* The adaptive wait, for anything that can answer "done yet?". CUDA's waits are in <hostpace/sync.h>. */
#ifndef HOSTPACE_WAIT_H
#define HOSTPACE_WAIT_H

#ifdef __cplusplus
extern "C" {
#endif

/* Returns once done(context) has returned non-zero. Each thread learns how long the waits of each `site` last.
 * A site is any address that stands for one kind of wait; null stands for the calling line. */
void hostpace_wait_until(int (*done)(void* context), void* context, const void* site);

/* Sets the share of throughput that this process's waits may give up to save CPU; it starts at 0.01.
 * Returns 0, or -1 and changes nothing when `share` is not between 0 and 0.5. */
int hostpace_set_allowance(double share);
double hostpace_allowance(void);

#ifdef __cplusplus
}
#endif

#endif
