/* Waits for something that is not a GPU: here, the clock. */
#include <hostpace/wait.h>
#include <stdio.h>
#include <time.h>

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int has_passed(void* deadline) { return seconds() >= *(double*)deadline; }

int main(void) {
  const double start = seconds();
  for (int step = 0; step < 100; ++step) {
    double deadline = seconds() + 0.002;
    hostpace_wait_until(has_passed, &deadline, NULL);
  }
  printf("100 waits of 2 ms took %.0f ms, and %.0f ms of CPU\n", (seconds() - start) * 1e3,
         (double)clock() * 1e3 / CLOCKS_PER_SEC);
  return 0;
}
