package funcs

import (
	"math/big"
	"net"
	"net/netip"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

func networks() map[string]Func {
	return map[string]Func{
		"cidrhost":    scalars(2, cidrhost),
		"cidrsubnet":  scalars(3, cidrsubnet),
		"cidrnetmask": scalars(1, cidrnetmask),
	}
}

// nth returns the start of the nth network of the given length in prefix; a negative n counts from the end.
func nth(prefix netip.Prefix, length int, n string) (netip.Addr, bool) {
	i, ok := new(big.Int).SetString(n, 10)
	width := prefix.Addr().BitLen()
	if !ok || length < prefix.Bits() || length > width {
		return netip.Addr{}, false
	}
	count := new(big.Int).Lsh(big.NewInt(1), uint(length-prefix.Bits()))
	if i.Sign() < 0 {
		i.Add(i, count)
	}
	if i.Sign() < 0 || i.Cmp(count) >= 0 {
		return netip.Addr{}, false
	}
	start := new(big.Int).SetBytes(prefix.Masked().Addr().AsSlice())
	return netip.AddrFromSlice(start.Or(start, i.Lsh(i, uint(width-length))).FillBytes(make([]byte, width/8)))
}

func cidrhost(args []string) (cty.Value, bool) {
	prefix, err := netip.ParsePrefix(args[0])
	if err != nil {
		return cty.NilVal, false
	}
	addr, ok := nth(prefix, prefix.Addr().BitLen(), args[1])
	return cty.StringVal(addr.String()), ok
}

func cidrsubnet(args []string) (cty.Value, bool) {
	prefix, err := netip.ParsePrefix(args[0])
	more, badBits := strconv.Atoi(args[1])
	if err != nil || badBits != nil {
		return cty.NilVal, false
	}
	addr, ok := nth(prefix, prefix.Bits()+more, args[2])
	return cty.StringVal(netip.PrefixFrom(addr, prefix.Bits()+more).String()), ok
}

func cidrnetmask(args []string) (cty.Value, bool) {
	prefix, err := netip.ParsePrefix(args[0])
	if err != nil || !prefix.Addr().Is4() {
		return cty.NilVal, false
	}
	return cty.StringVal(net.IP(net.CIDRMask(prefix.Bits(), 32)).String()), true
}
