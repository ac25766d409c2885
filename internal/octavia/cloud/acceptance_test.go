//go:build acceptance

package cloud

import (
	"testing"

	labcloud "github.com/plumbline/plumbline/internal/lab/cloud"
)

func TestAcceptanceRealServices(t *testing.T) {
	if !labcloud.IsolateWithKeystone(t) {
		return
	}
	c, controller := labcloud.NewWithKeystone(t), "http://"+labcloud.Controller
	w := &world{
		account: labcloud.ServiceAccount, keystone: controller + ":5000", neutron: controller + ":9696", barbican: labcloud.BarbicanURL,
		host: c.AddHost(t, "").Name, addUser: c.AddUser,
	}
	w.contract(t)
}
