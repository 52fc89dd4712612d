// Convolution and the signal functions of libprismfft, against their definitions.

#include <prismfft.h>

#include "check.h"

#define INVALID(cause, call)                                                                       \
    CHECK((call) == PRISMFFT_INVALID_ARGUMENT && strstr(prismfft_last_error(), cause))

enum { ROWS = 2, LEN = 96, TAPS = 5, FRAME = 16, HOP = 4, BINS = FRAME / 2 + 1 };
enum { FRAMES = (LEN - FRAME) / HOP + 1 };

static prismfft_device *device;
static double samples[ROWS][LEN], hann[FRAME];
static const prismfft_frames frames = {FRAME, HOP, .center = PRISMFFT_CENTER_NONE};

static prismfft_signal *of_samples(void) {
    prismfft_signal *signal;
    OK(prismfft_signal_create(PRISMFFT_F64, 0, 2, (size_t[]){ROWS, LEN}, &signal));
    return signal;
}

// Runs a plan on host memory, and on a "hip" device also on its pointers, which must give the same.
static void run(prismfft_plan *plan, void *input, size_t input_bytes, void *output, size_t bytes) {
    const prismfft_device_info *info;
    OK(prismfft_plan_run(plan, input, input_bytes, output, bytes));
    OK(prismfft_device_get_info(device, &info));
    if (strncmp(info->name, "hip", 3) == 0) {
        size_t scratch_bytes;
        void *copy = calloc(bytes, 1), *from = upload(input, input_bytes), *to = upload(copy, bytes);
        void *scratch;
        OK(prismfft_plan_scratch_bytes(plan, &scratch_bytes));
        OK(hipMalloc(&scratch, scratch_bytes + 1));
        OK(prismfft_plan_run_hip(plan, from, to, scratch, scratch_bytes, NULL));
        download(copy, to, bytes);
        CHECK(memcmp(copy, output, bytes) == 0);
        OK(hipFree(from) || hipFree(to) || hipFree(scratch));
        free(copy);
    }
    OK(prismfft_plan_destroy(plan));
}

static prismfft_plan *plan_of(prismfft_signal *signal) {
    prismfft_plan *plan;
    OK(prismfft_plan_create_signal(device, signal, &plan));
    OK(prismfft_signal_destroy(signal));
    return plan;
}

#define COMPUTE(signal, output) run(plan_of(signal), samples, sizeof samples, output, sizeof output)

// A frame's spectrum under the Hann window.
static double complex bin_of(int row, int start, int bin, double mean) {
    double complex frame[FRAME];
    for (int i = 0; i < FRAME; i++) frame[i] = (samples[row][start + i] - mean) * hann[i];
    dft(frame, FRAME, FRAME, 1, -1);
    return frame[bin];
}

static void a_filter_comes_from_the_host_or_the_device(void) {
    prismfft_convolution *convolution;
    prismfft_plan *unfiltered, *plan;
    double taps[TAPS] = {1, -2, 3, 5, 7}, output[ROWS][LEN];
    OK(prismfft_convolution_create(0, 2, (size_t[]){ROWS, LEN}, (size_t[]){1, TAPS}, &convolution));
    OK(prismfft_convolution_set_axes(convolution, 1, (ptrdiff_t[]){-1}));
    OK(prismfft_convolution_set_mode(convolution, PRISMFFT_SAME));
    OK(prismfft_convolution_set_precision(convolution, PRISMFFT_F64));
    OK(prismfft_convolution_set_kernels(convolution, PRISMFFT_KERNELS_SPECIALIZED));
    OK(prismfft_convolution_set_correlate(convolution, 1));
    OK(prismfft_plan_create_convolution(device, convolution, &unfiltered));
    OK(prismfft_convolution_destroy(convolution));
    INVALID("filter", prismfft_plan_run(unfiltered, samples, sizeof samples, output, sizeof output));
    INVALID("too short", prismfft_plan_with_filter(unfiltered, taps, sizeof taps - 8, &plan));

    void *resident = upload(taps, sizeof taps);
    for (int on_device = 0; on_device < 2; on_device++) {
        const prismfft_status status =
            on_device ? prismfft_plan_with_filter_hip(unfiltered, resident, NULL, &plan)
                      : prismfft_plan_with_filter(unfiltered, taps, sizeof taps, &plan);
        const prismfft_device_info *info;
        OK(prismfft_device_get_info(device, &info));
        CHECK(status == (on_device && !info->is_gpu ? PRISMFFT_UNSUPPORTED : PRISMFFT_OK));
        if (status != PRISMFFT_OK) continue;
        memset(output, 0, sizeof output);
        run(plan, samples, sizeof samples, output, sizeof output);
        for (int i = TAPS / 2; i < LEN - TAPS / 2; i++) {
            double sum = 0;
            for (int k = 0; k < TAPS; k++) sum += taps[k] * samples[1][i + k - TAPS / 2];
            CHECK(fabs(output[1][i] - sum) < 1e-12);
        }
    }
    OK(hipFree(resident) || prismfft_plan_destroy(unfiltered));
}

static void a_complex_convolution_has_layouts(void) {
    prismfft_convolution *convolution;
    prismfft_plan *unfiltered, *plan;
    float complex input[] = {9, 1, 9, I}, filter[] = {9, 2, 3 * I}, output[5] = {0};
    OK(prismfft_convolution_create(1, 1, (size_t[]){2}, (size_t[]){2}, &convolution));
    OK(prismfft_convolution_set_input_layout(convolution, (size_t[]){2}, 1));
    OK(prismfft_convolution_set_filter_layout(convolution, NULL, 1));
    OK(prismfft_convolution_set_output_layout(convolution, (size_t[]){2}, 0));
    OK(prismfft_plan_create_convolution(device, convolution, &unfiltered));
    OK(prismfft_plan_with_filter(unfiltered, filter, sizeof filter, &plan));
    OK(prismfft_convolution_destroy(convolution) || prismfft_plan_destroy(unfiltered));
    run(plan, input, sizeof input, output, sizeof output);
    const float complex expected[] = {2, 0, 5 * I, 0, -3};
    for (int i = 0; i < 5; i++) CHECK(cabsf(output[i] - expected[i]) < 1e-5);
}

static void a_convolver_carries_an_echo_into_the_next_block(void) {
    prismfft_convolver *convolver;
    float echo[7] = {1, [6] = 0.5}, click[4] = {[1] = 2}, silence[4] = {0}, output[4];
    OK(prismfft_convolver_create(device, echo, 1, 7, 1, 4, &convolver));
    for (int forget = 0; forget < 2; forget++) {
        OK(prismfft_convolver_process(convolver, click, output, 4));
        CHECK(fabs(output[1] - 2) < 1e-5);
        if (forget) OK(prismfft_convolver_reset(convolver));
        OK(prismfft_convolver_process(convolver, silence, output, 4));
        CHECK(fabs(output[3] - !forget) < 1e-5);
    }
    INVALID("share", prismfft_convolver_process(convolver, click, click, 4));
    INVALID("", prismfft_convolver_process(convolver, click, output, 3));
    OK(prismfft_convolver_destroy(convolver));
    INVALID("tap", prismfft_convolver_create(device, echo, 1, 0, 1, 4, &convolver));
}

static void the_stft_and_its_inverse(void) {
    double complex bins[ROWS][FRAMES][BINS];
    prismfft_signal *chain = of_samples();
    OK(prismfft_signal_stft(chain, &frames));
    COMPUTE(chain, bins);
    for (int i = 0; i < FRAMES * BINS; i++) {
        CHECK(cabs(bins[1][i / BINS][i % BINS] - bin_of(1, i / BINS * HOP, i % BINS, 0)) < 1e-13);
    }

    double window[FRAME - 2], again[ROWS][LEN];
    OK(prismfft_window_fill(PRISMFFT_KAISER, 5, 1, window, FRAME - 2));
    const prismfft_frames centred = {FRAME, 0, window, FRAME - 2, PRISMFFT_CENTER_REFLECT};
    chain = of_samples();
    OK(prismfft_signal_stft(chain, &centred) || prismfft_signal_istft(chain, &centred, LEN));
    COMPUTE(chain, again);
    for (int i = 0; i < LEN; i++) CHECK(fabs(again[1][i] - samples[1][i]) < 1e-13);
}

static void one_plan_takes_clips_of_integers_of_any_length(void) {
    enum { CLIP = 30, OWN_FRAMES = (CLIP - FRAME) / HOP + 1 };
    int16_t clip[CLIP];
    for (int i = 0; i < CLIP; i++) clip[i] = 1000;
    prismfft_signal *chain;
    OK(prismfft_signal_create(PRISMFFT_I16, 0, 1, (size_t[]){LEN}, &chain));
    OK(prismfft_signal_set_variable(chain, 1) || prismfft_signal_stft(chain, &frames));
    OK(prismfft_signal_power(chain) || prismfft_signal_decibels(chain, -100, 30));
    prismfft_plan *longest = plan_of(chain), *plan;
    CHECK(prismfft_plan_with_samples(longest, LEN + 1, &plan) != PRISMFFT_OK);
    OK(prismfft_plan_with_samples(longest, CLIP, &plan) || prismfft_plan_destroy(longest));

    size_t rank;
    const size_t *shape;
    OK(prismfft_plan_output_rank(plan, &rank) || prismfft_plan_output_shape(plan, &shape));
    CHECK(rank == 2 && shape[0] == OWN_FRAMES && shape[1] == BINS);
    float decibels[OWN_FRAMES][BINS];
    run(plan, clip, sizeof clip, decibels, sizeof decibels);
    const double peak = 20 * log10(1000 * FRAME / 2);
    CHECK(fabs(decibels[2][0] - peak) < 1e-3 && fabs(decibels[2][5] - (peak - 30)) < 1e-3);
}

// Slaney's scale is linear below 1 kHz, so these three triangles peak at bins 2, 4 and 6.
static void mel_bands_and_their_cepstrum(void) {
    const prismfft_mel mel = {.sample_rate = 1600, .bands = 3, .equal_heights = 1};
    double bands[ROWS][FRAMES][3], cepstrum[ROWS][FRAMES][2], decibels = 0;
    prismfft_signal *chain = of_samples();
    OK(prismfft_signal_melspectrogram(chain, &frames, &mel));
    COMPUTE(chain, bands);
    for (int band = 0; band < 3; band++) {
        double power = 0;
        for (int k = -1; k <= 1; k++) {
            power += pow(cabs(bin_of(1, HOP, 2 * band + 2 + k, 0)), 2) / (1 + abs(k));
        }
        CHECK(fabs(bands[1][1][band] - power) < 1e-12);
        decibels += 10 * log10(power);
    }
    chain = of_samples();
    OK(prismfft_signal_mfcc(chain, &frames, &mel, 2));
    COMPUTE(chain, cepstrum);
    CHECK(fabs(cepstrum[1][1][0] - decibels / sqrt(3)) < 1e-10);
}

static void spectral_densities(void) {
    enum { SEGMENTS = LEN / (FRAME / 2) - 1, BIN = 1 };
    const prismfft_segments segments = {.length = FRAME, .sample_rate = 10};
    double density[ROWS][BINS], power = 0;
    double complex cross[BINS], product = 0;
    prismfft_signal *chain = of_samples();
    OK(prismfft_signal_welch(chain, &segments));
    COMPUTE(chain, density);
    chain = of_samples();
    OK(prismfft_signal_csd(chain, &segments));
    COMPUTE(chain, cross);
    for (int start = 0; start + FRAME <= LEN; start += FRAME / 2) {
        double complex bins[ROWS];
        for (int row = 0; row < ROWS; row++) {
            double mean = 0;
            for (int i = 0; i < FRAME; i++) mean += samples[row][start + i] / FRAME;
            bins[row] = bin_of(row, start, BIN, mean);
        }
        power += pow(cabs(bins[1]), 2);
        product += conj(bins[0]) * bins[1];
    }
    // The squares of a Hann window add up to 3/8 of its length.
    const double scale = 2 / (10 * (3.0 / 8 * FRAME) * SEGMENTS);
    CHECK(fabs(density[1][BIN] - power * scale) < 1e-14);
    CHECK(cabs(cross[BIN] - product * scale) < 1e-14);
}

static void functions_of_a_whole_signal(void) {
    double complex spectrum[LEN], zoomed[ROWS][4], spiral[ROWS][4], analytic[ROWS][LEN];
    double doubled[ROWS][2 * LEN];
    for (int i = 0; i < LEN; i++) spectrum[i] = samples[1][i];
    dft(spectrum, LEN, LEN, 1, -1);

    prismfft_signal *chain = of_samples();
    OK(prismfft_signal_zoom_fft(chain, 3.0 / LEN, 6.0 / LEN, 4, 1));
    COMPUTE(chain, zoomed);
    chain = of_samples();
    OK(prismfft_signal_czt(chain, 4, NULL, (double[]){0, 1}));
    COMPUTE(chain, spiral);
    for (int k = 0; k < 4; k++) {
        CHECK(cabs(zoomed[1][k] - spectrum[3 + k]) < 1e-12);
        CHECK(cabs(spiral[1][k] - spectrum[(k + 1) % 4 * LEN / 4]) < 1e-12);
    }

    chain = of_samples();
    OK(prismfft_signal_hilbert(chain));
    COMPUTE(chain, analytic);
    dft(analytic[1], LEN, LEN, 1, -1);
    CHECK(cabs(analytic[1][5] - 2 * spectrum[5]) < 1e-12 && cabs(analytic[1][LEN - 5]) < 1e-12);
    chain = of_samples();
    OK(prismfft_signal_resample(chain, 2 * LEN));
    COMPUTE(chain, doubled);
    for (int i = 0; i < LEN; i++) CHECK(fabs(doubled[1][2 * i] - samples[1][i]) < 1e-13);
}

static void mistakes_are_named(void) {
    prismfft_signal *chain = of_samples(), *three;
    prismfft_plan *plan, *other;
    INVALID("9 is no", prismfft_signal_create(9, 0, 1, (size_t[]){4}, &three));
    INVALID("no function", prismfft_plan_create_signal(device, chain, &plan));
    INVALID("frames", prismfft_signal_stft(chain, NULL));
    INVALID("7 is no", prismfft_signal_stft(chain, &(prismfft_frames){8, .center = 7}));
    INVALID("sample rate", prismfft_signal_mfcc(chain, &frames, &(prismfft_mel){0}, 1));
    CHECK(prismfft_signal_stft(chain, &(prismfft_frames){-1}) == PRISMFFT_LIMIT);
    CHECK(prismfft_signal_welch(chain, &(prismfft_segments){8, 9}) == PRISMFFT_LIMIT);
    INVALID("12 is no", prismfft_window_fill(12, 0, 0, hann, FRAME));
    INVALID("parameter", prismfft_window_fill(PRISMFFT_GAUSSIAN, 0, 0, hann, FRAME));

    // None of those has changed it.
    OK(prismfft_signal_power(chain));
    plan = plan_of(chain);
    INVALID("only a convolution", prismfft_plan_with_filter(plan, hann, sizeof hann, &other));
    INVALID("samples", prismfft_plan_with_samples(plan, 4, &other));
    double power[ROWS][LEN];
    INVALID("multiple", prismfft_plan_run(plan, (char *)samples + 4, 8, power, sizeof power));
    run(plan, samples, sizeof samples, power, sizeof power);
    CHECK(fabs(power[1][2] - pow(samples[1][2], 2)) < 1e-15);

    OK(prismfft_signal_create(PRISMFFT_F32, 0, 2, (size_t[]){3, LEN}, &three));
    INVALID("two signals", prismfft_signal_csd(three, &(prismfft_segments){FRAME}));
    OK(prismfft_signal_decibels(three, NAN, 0));
    INVALID("NaN", prismfft_plan_create_signal(device, three, &plan));
    OK(prismfft_signal_destroy(three));

    OK(prismfft_signal_create(PRISMFFT_F32, 0, 2, (size_t[]){1 << 30, 1 << 30}, &chain));
    OK(prismfft_signal_power(chain));
    CHECK(prismfft_plan_create_signal(device, chain, &plan) == PRISMFFT_LIMIT);
    OK(prismfft_signal_destroy(chain));
}

int main(void) {
    for (int i = 0; i < ROWS * LEN; i++) samples[i / LEN][i % LEN] = noise();
    for (int i = 0; i < FRAME; i++) hann[i] = pow(sin(acos(-1) * i / FRAME), 2);
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        OK(prismfft_device_open(on_gpu ? "hip:0" : "cpu", &device));
        RUN(a_filter_comes_from_the_host_or_the_device);
        RUN(a_complex_convolution_has_layouts);
        RUN(a_convolver_carries_an_echo_into_the_next_block);
        RUN(the_stft_and_its_inverse);
        RUN(one_plan_takes_clips_of_integers_of_any_length);
        RUN(mel_bands_and_their_cepstrum);
        RUN(spectral_densities);
        RUN(functions_of_a_whole_signal);
        RUN(mistakes_are_named);
        OK(prismfft_device_destroy(device));
    }
}
