// Finds the pitch of each of three tones with one batched real transform.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <prismfft.h>

enum { TONES = 3, SAMPLES = 1000, BINS = SAMPLES / 2 + 1 };

static void check(prismfft_status status) {
    if (status == PRISMFFT_OK) return;
    fprintf(stderr, "%s: %s\n", prismfft_status_message(status), prismfft_last_error());
    exit(1);
}

int main(void) {
    static float samples[TONES][SAMPLES], spectrum[TONES][BINS][2];
    for (int tone = 0; tone < TONES; tone++) {
        for (int i = 0; i < SAMPLES; i++) {
            samples[tone][i] = cos(2 * acos(-1) * 110 * (tone + 1) * i / SAMPLES);
        }
    }

    prismfft_device *device;
    prismfft_transform *transform;
    prismfft_plan *plan;
    check(prismfft_device_open(NULL, &device));
    check(prismfft_transform_create(PRISMFFT_RFFT, 2, (size_t[]){TONES, SAMPLES}, &transform));
    check(prismfft_transform_set_axes(transform, 1, (ptrdiff_t[]){-1}));
    check(prismfft_plan_create(device, transform, &plan));
    check(prismfft_plan_run(plan, samples, sizeof samples, spectrum, sizeof spectrum));

    for (int tone = 0; tone < TONES; tone++) {
        for (int bin = 0; bin < BINS; bin++) {
            const float amplitude = hypotf(spectrum[tone][bin][0], spectrum[tone][bin][1]);
            if (amplitude > 1) printf("tone %d: %.0f in bin %d\n", tone, amplitude, bin);
        }
    }

    prismfft_plan_destroy(plan);
    prismfft_transform_destroy(transform);
    prismfft_device_destroy(device);
    return 0;
}
