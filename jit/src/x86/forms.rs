//! The vector instructions that the back end uses, each in its AVX2 and its AVX-512 encoding.

use iced_x86::Code;

/// One instruction in both instruction sets. Where a set lacks it, its code is `INVALID`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub avx2: Code,
    pub avx512: Code,
    /// The bytes that AVX-512 can broadcast from memory and that one bit of a mask governs, or zero.
    pub element: u8,
}

macro_rules! forms {
    ($($name:ident: $avx2:ident, $avx512:ident, $element:literal;)*) => {$(
        pub const $name: Form = Form { avx2: Code::$avx2, avx512: Code::$avx512, element: $element };
    )*};
}

forms! {
    // Float arithmetic
    ADDPS: VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er, 4;
    ADDPD: VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er, 8;
    SUBPS: VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er, 4;
    SUBPD: VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er, 8;
    MULPS: VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er, 4;
    MULPD: VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er, 8;
    DIVPS: VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er, 4;
    DIVPD: VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er, 8;
    MINPS: VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae, 4;
    MINPD: VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae, 8;
    MAXPS: VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae, 4;
    MAXPD: VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae, 8;
    SQRTPS: VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er, 4;
    SQRTPD: VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er, 8;
    CMPPS: VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, 4;
    CMPPD: VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae, 8;
    ROUNDPS: VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae, 4;
    ROUNDPD: VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae, 8;
    FMADD132PS: VEX_Vfmadd132ps_ymm_ymm_ymmm256, EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FMADD213PS: VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FMADD231PS: VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FMSUB132PS: VEX_Vfmsub132ps_ymm_ymm_ymmm256, EVEX_Vfmsub132ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FMSUB213PS: VEX_Vfmsub213ps_ymm_ymm_ymmm256, EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FMSUB231PS: VEX_Vfmsub231ps_ymm_ymm_ymmm256, EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FNMADD132PS: VEX_Vfnmadd132ps_ymm_ymm_ymmm256, EVEX_Vfnmadd132ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FNMADD213PS: VEX_Vfnmadd213ps_ymm_ymm_ymmm256, EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FNMADD231PS: VEX_Vfnmadd231ps_ymm_ymm_ymmm256, EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FNMSUB132PS: VEX_Vfnmsub132ps_ymm_ymm_ymmm256, EVEX_Vfnmsub132ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FNMSUB213PS: VEX_Vfnmsub213ps_ymm_ymm_ymmm256, EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FNMSUB231PS: VEX_Vfnmsub231ps_ymm_ymm_ymmm256, EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er, 4;
    FMADD132PD: VEX_Vfmadd132pd_ymm_ymm_ymmm256, EVEX_Vfmadd132pd_zmm_k1z_zmm_zmmm512b64_er, 8;
    FMADD213PD: VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er, 8;
    FMADD231PD: VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er, 8;

    // Integer arithmetic
    PADDD: VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, 4;
    PADDQ: VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64, 8;
    PSUBD: VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, 4;
    PSUBQ: VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64, 8;
    PMULLD: VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32, 4;
    PMULDQ: VEX_Vpmuldq_ymm_ymm_ymmm256, EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64, 8;
    PMULUDQ: VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64, 8;
    PABSD: VEX_Vpabsd_ymm_ymmm256, EVEX_Vpabsd_zmm_k1z_zmmm512b32, 4;
    PMINSD: VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32, 4;
    PMAXSD: VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32, 4;
    PMINUD: VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32, 4;
    PMAXUD: VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32, 4;
    PADDW: VEX_Vpaddw_ymm_ymm_ymmm256, EVEX_Vpaddw_zmm_k1z_zmm_zmmm512, 0;
    PSUBW: VEX_Vpsubw_ymm_ymm_ymmm256, EVEX_Vpsubw_zmm_k1z_zmm_zmmm512, 0;
    PMULLW: VEX_Vpmullw_ymm_ymm_ymmm256, EVEX_Vpmullw_zmm_k1z_zmm_zmmm512, 0;
    PMULHUW: VEX_Vpmulhuw_ymm_ymm_ymmm256, EVEX_Vpmulhuw_zmm_k1z_zmm_zmmm512, 0;
    PMULHRSW: VEX_Vpmulhrsw_ymm_ymm_ymmm256, EVEX_Vpmulhrsw_zmm_k1z_zmm_zmmm512, 0;
    PMADDWD: VEX_Vpmaddwd_ymm_ymm_ymmm256, EVEX_Vpmaddwd_zmm_k1z_zmm_zmmm512, 0;
    PSLLVD: VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32, 4;
    PSLLVQ: VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64, 8;
    PSRLVD: VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32, 4;
    PSRLVQ: VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64, 8;
    PSRAVD: VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32, 4;
    PMULLQ: INVALID, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64, 8;
    PABSQ: INVALID, EVEX_Vpabsq_zmm_k1z_zmmm512b64, 8;
    PMINSQ: INVALID, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64, 8;
    PMAXSQ: INVALID, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64, 8;
    PMINUQ: INVALID, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64, 8;
    PMAXUQ: INVALID, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64, 8;
    PSRAVQ: INVALID, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64, 8;
    PLZCNTD: INVALID, EVEX_Vplzcntd_zmm_k1z_zmmm512b32, 4;
    PLZCNTQ: INVALID, EVEX_Vplzcntq_zmm_k1z_zmmm512b64, 8;
    PSLLD: VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, 4;
    PSLLQ: VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, 8;
    PSRLD: VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, 4;
    PSRLQ: VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, 8;
    PSRAD: VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8, 4;
    PSRAQ: INVALID, EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8, 8;

    // Logic, comparisons and blends
    PAND: VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, 4;
    PANDN: VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32, 4;
    POR: VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, 4;
    PXOR: VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, 4;
    PTERNLOGD: INVALID, EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, 4;
    PCMPD: INVALID, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, 4;
    PCMPUD: INVALID, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, 4;
    PCMPQ: INVALID, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8, 8;
    PCMPUQ: INVALID, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8, 8;
    PTESTMD: INVALID, EVEX_Vptestmd_kr_k1_zmm_zmmm512b32, 4;
    PBLENDMD: INVALID, EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32, 4;
    PBLENDMQ: INVALID, EVEX_Vpblendmq_zmm_k1z_zmm_zmmm512b64, 8;
    PCMPEQD: VEX_Vpcmpeqd_ymm_ymm_ymmm256, INVALID, 0;
    PCMPEQQ: VEX_Vpcmpeqq_ymm_ymm_ymmm256, INVALID, 0;
    PCMPGTD: VEX_Vpcmpgtd_ymm_ymm_ymmm256, INVALID, 0;
    PCMPGTQ: VEX_Vpcmpgtq_ymm_ymm_ymmm256, INVALID, 0;
    BLENDVPS: VEX_Vblendvps_ymm_ymm_ymmm256_ymm, INVALID, 0;
    PBLENDW: VEX_Vpblendw_ymm_ymm_ymmm256_imm8, INVALID, 0;
    PBLENDD: VEX_Vpblendd_ymm_ymm_ymmm256_imm8, INVALID, 0;

    // Conversions
    CVTDQ2PS: VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er, 4;
    CVTTPS2DQ: VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae, 4;
    CVTPS2DQ: VEX_Vcvtps2dq_ymm_ymmm256, EVEX_Vcvtps2dq_zmm_k1z_zmmm512b32_er, 4;
    CVTDQ2PD: VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er, 4;
    CVTPS2PD: VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae, 4;
    PMOVSXDQ: VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256, 0;
    PMOVZXDQ: VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256, 0;
    PMOVZXBD: VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128, 0;
    PMOVZXWD: VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256, 0;
    CVTPH2PS: VEX_Vcvtph2ps_ymm_xmmm128, EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae, 0;
    CVTUDQ2PS: INVALID, EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er, 4;
    CVTUDQ2PD: INVALID, EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er, 4;
    CVTQQ2PD: INVALID, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er, 8;
    CVTUQQ2PD: INVALID, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er, 8;
    CVTTPD2QQ: INVALID, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae, 8;
    CVTPD2QQ: INVALID, EVEX_Vcvtpd2qq_zmm_k1z_zmmm512b64_er, 8;
    CVTTPD2DQ: VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae, 8;
    CVTPD2DQ: VEX_Vcvtpd2dq_xmm_ymmm256, EVEX_Vcvtpd2dq_ymm_k1z_zmmm512b64_er, 8;
    CVTPD2PS: VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er, 8;
    CVTPS2PH: VEX_Vcvtps2ph_xmmm128_ymm_imm8, EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae, 0;
    CVTTSS2SI_32: VEX_Vcvttss2si_r32_xmmm32, EVEX_Vcvttss2si_r32_xmmm32_sae, 0;
    CVTSI2SS_64: VEX_Vcvtsi2ss_xmm_xmm_rm64, EVEX_Vcvtsi2ss_xmm_xmm_rm64_er, 0;
    CVTTSS2SI_64: VEX_Vcvttss2si_r64_xmmm32, EVEX_Vcvttss2si_r64_xmmm32_sae, 0;
    UCOMISS: VEX_Vucomiss_xmm_xmmm32, EVEX_Vucomiss_xmm_xmmm32_sae, 0;
    CVTSI2SD_32: VEX_Vcvtsi2sd_xmm_xmm_rm32, EVEX_Vcvtsi2sd_xmm_xmm_rm32_er, 0;
    CVTTSD2SI_32: VEX_Vcvttsd2si_r32_xmmm64, EVEX_Vcvttsd2si_r32_xmmm64_sae, 0;
    CVTSI2SD_64: VEX_Vcvtsi2sd_xmm_xmm_rm64, EVEX_Vcvtsi2sd_xmm_xmm_rm64_er, 0;
    CVTTSD2SI_64: VEX_Vcvttsd2si_r64_xmmm64, EVEX_Vcvttsd2si_r64_xmmm64_sae, 0;
    UCOMISD: VEX_Vucomisd_xmm_xmmm64, EVEX_Vucomisd_xmm_xmmm64_sae, 0;

    // Shuffles
    PSHUFB: VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512, 0;
    PSHUFD: VEX_Vpshufd_ymm_ymmm256_imm8, EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8, 4;
    SHUFPS: VEX_Vshufps_ymm_ymm_ymmm256_imm8, EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8, 4;
    PERMD: VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32, 4;
    PUNPCKLDQ: VEX_Vpunpckldq_ymm_ymm_ymmm256, EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32, 4;
    PUNPCKHDQ: VEX_Vpunpckhdq_ymm_ymm_ymmm256, EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32, 4;
    PUNPCKLQDQ: VEX_Vpunpcklqdq_ymm_ymm_ymmm256, EVEX_Vpunpcklqdq_zmm_k1z_zmm_zmmm512b64, 8;
    PUNPCKHQDQ: VEX_Vpunpckhqdq_ymm_ymm_ymmm256, EVEX_Vpunpckhqdq_zmm_k1z_zmm_zmmm512b64, 8;
    PERMQ: VEX_Vpermq_ymm_ymmm256_imm8, EVEX_Vpermq_zmm_k1z_zmmm512b64_imm8, 8;
    PERMQ_BY_LANES: INVALID, EVEX_Vpermq_zmm_k1z_zmm_zmmm512b64, 8;
    PERMT2D: INVALID, EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32, 4;
    INSERT_HALF: VEX_Vinserti128_ymm_ymm_xmmm128_imm8, EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8, 0;
    EXTRACT_HALF: VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8, 0;
    INSERT_QUAD: VEX_Vinserti128_ymm_ymm_xmmm128_imm8, EVEX_Vinserti32x4_zmm_k1z_zmm_xmmm128_imm8, 0;
    EXTRACT_QUAD: VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8, 0;
    BROADCAST_QUAD: VEX_Vbroadcasti128_ymm_m128, EVEX_Vbroadcasti32x4_zmm_k1z_m128, 0;
    BROADCASTD: VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32, 0;
    BROADCASTD_GPR: INVALID, EVEX_Vpbroadcastd_zmm_k1z_r32, 0;
    BROADCASTQ: VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64, 0;
    BROADCASTQ_GPR: INVALID, EVEX_Vpbroadcastq_zmm_k1z_r64, 0;

    // Moves
    LOAD: VEX_Vmovdqu_ymm_ymmm256, EVEX_Vmovdqu32_zmm_k1z_zmmm512, 0;
    STORE: VEX_Vmovdqu_ymmm256_ymm, EVEX_Vmovdqu32_zmmm512_k1z_zmm, 0;
    LOAD_QUAD: VEX_Vmovdqu_xmm_xmmm128, EVEX_Vmovdqu32_xmm_k1z_xmmm128, 0;
    STORE_QUAD: VEX_Vmovdqu_xmmm128_xmm, EVEX_Vmovdqu32_xmmm128_k1z_xmm, 0;
    ZERO: VEX_Vpxor_xmm_xmm_xmmm128, EVEX_Vpxord_xmm_k1z_xmm_xmmm128b32, 4;
    MOVD_IN: VEX_Vmovd_xmm_rm32, EVEX_Vmovd_xmm_rm32, 0;
    MOVQ_IN: VEX_Vmovq_xmm_rm64, EVEX_Vmovq_xmm_rm64, 0;
    MOVD_OUT: VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm, 0;
    MOVQ_OUT: VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm, 0;
    PINSRB: VEX_Vpinsrb_xmm_xmm_r32m8_imm8, EVEX_Vpinsrb_xmm_xmm_r32m8_imm8, 0;
    PINSRW: VEX_Vpinsrw_xmm_xmm_r32m16_imm8, EVEX_Vpinsrw_xmm_xmm_r32m16_imm8, 0;
    PINSRD: VEX_Vpinsrd_xmm_xmm_rm32_imm8, EVEX_Vpinsrd_xmm_xmm_rm32_imm8, 0;
    PINSRQ: VEX_Vpinsrq_xmm_xmm_rm64_imm8, EVEX_Vpinsrq_xmm_xmm_rm64_imm8, 0;
    PEXTRB: VEX_Vpextrb_r32m8_xmm_imm8, EVEX_Vpextrb_r32m8_xmm_imm8, 0;
    PEXTRW: VEX_Vpextrw_r32m16_xmm_imm8, EVEX_Vpextrw_r32m16_xmm_imm8, 0;
    PEXTRD: VEX_Vpextrd_rm32_xmm_imm8, EVEX_Vpextrd_rm32_xmm_imm8, 0;
    PEXTRQ: VEX_Vpextrq_rm64_xmm_imm8, EVEX_Vpextrq_rm64_xmm_imm8, 0;
}
